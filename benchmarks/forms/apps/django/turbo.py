"""Turbo, with the answers that it asks of a server: 303, 422 and a stream."""

from bicycles import Address, Question, parts_like, script
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from ground_truth import record


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "turbo/base.html", {"parts": parts_like(request.GET.get("q", ""))})


def ask(request: HttpRequest) -> HttpResponse:
    form = Question(request.POST or None)
    if form.is_valid():
        record(form.cleaned_data)
        messages.success(request, "Your question has reached us.")
        return HttpResponse(status=303, headers={"Location": "/"})
    return render(request, "turbo/ask.html", {"form": form}, status=422 if form.errors else 200)


def club(request: HttpRequest) -> HttpResponse:
    form = Address(request.POST or None)
    if form.is_valid():
        record(form.cleaned_data)
        return render(request, "turbo/joined.html", content_type="text/vnd.turbo-stream.html")
    return render(request, "turbo/club.html", {"form": form}, status=422 if form.errors else 200)


urlpatterns = [
    path("", home),
    path("search/", home),
    path("ask/", ask),
    path("club/", club),
    script("turbo.js", "node_modules/@hotwired/turbo/dist/turbo.es2017-umd.js"),
]
