"""The record of what a site received, and the switch that makes it fail."""

import json
from collections.abc import Mapping

from django.conf import settings
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

_SEARCH_INDEXES = ("searchindex.js", "search_index.json")


def record(values: Mapping[str, object]) -> None:
    with (settings.STATE / "received.jsonl").open("a") as file:
        file.write(json.dumps(values, default=str) + "\n")


class Failing(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        is_search = "q" in request.GET or request.path.endswith(_SEARCH_INDEXES)
        if (request.method == "POST" or is_search) and (settings.STATE / "failing").exists():
            raise RuntimeError("told to fail")  # Django answers with its own page for a 500.
