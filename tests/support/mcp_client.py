"""The official MCP client, for tests that are not async."""

import asyncio

from mcp import Client

from tests.support.servers import run_async


def ask_mcp(url, question, mode="auto"):
    """What `question(client)` gives, awaited if need be."""

    async def session():
        async with Client(url, mode=mode) as client:
            answer = question(client)
            return await answer if asyncio.iscoroutine(answer) else answer

    return run_async(session())
