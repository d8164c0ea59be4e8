"""The requests that a page sends, or tries to send, during a call."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.sync_api import Page, Request, Response

_NOT_PART_OF_A_FORM = ("image", "font", "stylesheet", "media", "script")


class RequestLog:
    def __init__(self, page: "Page", to_site: Callable[[bytes], bytes], namespace: str) -> None:
        self._page, self._to_site, self._namespace = page, to_site, namespace
        self._entry_of: dict[Request, dict[str, Any]] = {}
        self._entries: list[dict[str, Any]] = []
        self.has_navigation = False  # True if the tab has set out for another page.
        page.context.on("request", lambda request: self._note_request(request))
        page.context.on("response", lambda response: self._note_response(response))

    def begin(self) -> list[dict[str, Any]]:
        """Gives a new list, which requests join from now on."""
        self._entries, self.has_navigation = [], False
        return self._entries

    def _note_request(self, request: "Request") -> None:
        from playwright.sync_api import Error

        is_our_count = request.url.endswith(f"{self._namespace}/calls")
        is_prefetch = request.method == "GET" and request.resource_type in ("other", "prefetch")
        is_asset = is_prefetch or request.resource_type in _NOT_PART_OF_A_FORM
        if is_asset or request.redirected_from or is_our_count:
            return
        with suppress(Error):  # A new window's first request has no frame.
            is_in_the_tab = request.frame == self._page.main_frame
            self.has_navigation |= is_in_the_tab and request.is_navigation_request()
        entry = {"method": request.method, "url": self._as_site(request.url.encode())}
        if body := request.post_data_buffer:
            entry["body"] = self._as_site(body)
        self._entry_of[request] = entry
        # A search is fetched for the agent and then opened for the person, but is listed once.
        if request.method != "GET" or entry["url"] not in (each["url"] for each in self._entries):
            self._entries.append(entry)

    def _note_response(self, response: "Response") -> None:
        """After a redirect, the last status counts."""
        request = response.request
        while request.redirected_from:
            request = request.redirected_from
        self._entry_of.get(request, {})["status"] = response.status

    def _as_site(self, text: bytes) -> str:
        return self._to_site(text).decode(errors="replace")
