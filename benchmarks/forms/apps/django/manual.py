"""The files that Sphinx or MkDocs built."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import re_path
from django.views.static import serve


def built(request: HttpRequest, file: str) -> HttpResponse:
    index = "index.html" if request.path.endswith("/") else ""
    return serve(request, file + index, settings.STATE / "built")


urlpatterns = [re_path(r"^(?P<file>.*)$", built)]
