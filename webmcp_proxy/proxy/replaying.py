"""Handing an app a request whose body has been read already."""

from starlette.types import Message, Receive


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives the body in one message, and after that only the news of a disconnect."""
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        if pending:
            return pending.pop()
        message = await receive()
        return await receive() if message["type"] == "http.request" else message

    return receive_again
