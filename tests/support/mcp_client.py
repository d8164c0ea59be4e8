"""The official MCP client, for tests that are not async."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from mcp import Client


def ask_mcp(url, question, mode="auto"):
    """What `question(client)` gives, awaited if need be."""

    async def session():
        async with Client(url, mode=mode) as client:
            answer = question(client)
            return await answer if asyncio.iscoroutine(answer) else answer

    # In a thread, because Playwright keeps an event loop running in the main one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, session()).result()
