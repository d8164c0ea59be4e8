"""The record of what a site received, and the switch that makes it fail."""

import json
from collections.abc import Mapping

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseServerError
from django.utils.deprecation import MiddlewareMixin

_SEARCH_INDEXES = ("searchindex.js", "search_index.json")


def record(values: Mapping[str, object]) -> None:
    with (settings.STATE / "received.jsonl").open("a") as file:
        file.write(json.dumps(values, default=str) + "\n")


class Failing(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        is_search = "q" in request.GET or request.path.endswith(_SEARCH_INDEXES)
        if (request.method == "POST" or is_search) and (settings.STATE / "failing").exists():
            return HttpResponseServerError("<title>Error</title><h1>Server Error (500)</h1>")
        return None
