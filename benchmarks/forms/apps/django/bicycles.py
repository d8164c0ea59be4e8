"""What the workshop's sites share."""

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.urls import URLPattern, path
from django.views.static import serve

PARTS = ["Brake cable", "Brake pads", "Inner tube", "Leather saddle"]


def parts_like(words: str) -> list[str]:
    return [part for part in PARTS if words and words.lower() in part.lower()]


def script(name: str, file: str) -> URLPattern:
    return path(name, serve, {"path": file, "document_root": settings.STATE})


def _check_not_blocked(address: str) -> None:
    if address.startswith("blocked@"):
        raise ValidationError("We cannot write to that address.")


class Address(forms.Form):
    email = forms.EmailField(validators=[_check_not_blocked])


class Question(Address):
    message = forms.CharField(widget=forms.Textarea)
