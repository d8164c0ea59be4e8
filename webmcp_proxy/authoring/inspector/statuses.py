"""What the site last answered to pages and their scripts, which a page cannot always see."""

from collections import deque
from typing import Any

from starlette.requests import Request
from starlette.types import Message, Send

_MAY_BE_A_FORM = ("empty", "iframe", "document")


class Statuses:
    def __init__(self) -> None:
        self.count = 0
        self._recent: deque[tuple[int, dict[str, Any]]] = deque(maxlen=100)

    def noting(self, request: Request, send: Send) -> Send:
        if request.headers.get("sec-fetch-dest") not in _MAY_BE_A_FORM:
            return send
        noted = {"method": request.method, "url": request.scope["path"]}
        self._recent.append((self.count, noted))
        self.count += 1

        async def send_noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                noted["status"] = message["status"]
            await send(message)

        return send_noting

    def since(self, count: int) -> list[dict[str, Any]]:
        return [noted for number, noted in self._recent.copy() if number >= count]
