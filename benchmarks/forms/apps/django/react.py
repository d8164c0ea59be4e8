"""The page and the JSON API of the React forms."""

import json

from bicycles import Address, script
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ground_truth import record


@csrf_exempt
def api(request: HttpRequest) -> HttpResponse:
    values = json.loads(request.body)
    if errors := Address(values).errors:
        return JsonResponse(errors, status=400)
    record(values)
    return HttpResponse(status=204)


urlpatterns = [
    re_path(r"^(?:hire|fitting)?$", render, {"template_name": "react.html"}),
    path("api", api),
    script("forms.js", "forms.js"),
]
