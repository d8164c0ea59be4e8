"""Django's own forms in two languages, a formtools wizard, and htmx."""

from bicycles import Address, Question, parts_like, script
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.generic import TemplateView
from formtools.wizard.views import SessionWizardView
from ground_truth import record

WORDS = {
    "en": ("Ask the workshop", "Email", "Message", "Send", "Your question has reached us."),
    "de": ("Frage an die Werkstatt", "E-Mail", "Nachricht", "Senden", "Ihre Frage ist angekommen."),
}


def ask(request: HttpRequest, language: str) -> HttpResponse:
    heading, email, message, button, thanks = WORDS[language]
    form = Question(request.POST or None)
    form.fields["email"].label, form.fields["message"].label = email, message
    if form.is_valid():
        record(form.cleaned_data)
        messages.success(request, thanks)
        return redirect(request.path)
    return render(request, "workshop/ask.html", {"form": form, "title": heading, "button": button})


class Bicycle(forms.Form):
    style = forms.ChoiceField(choices=[("road", "Road"), ("cargo", "Cargo")])
    day = forms.DateField(widget=forms.DateInput({"type": "date"}))


class Service(SessionWizardView):
    template_name = "workshop/service.html"

    def done(self, form_list: list[forms.Form], **_: object) -> HttpResponse:
        record(self.get_all_cleaned_data())
        return render(self.request, "workshop/base.html", {"title": "Your service is booked"})


def reminder(request: HttpRequest) -> HttpResponse:
    form = Address(request.POST or None)
    if form.is_valid():
        record(form.cleaned_data)
        return HttpResponse("<p>We will remind you in spring.</p>")
    part = "reminder_form" if request.POST else "reminder"
    return render(request, f"workshop/{part}.html", {"form": form})


def parts(request: HttpRequest) -> HttpResponse:
    if "q" in request.GET:
        return render(request, "hits.html", {"parts": parts_like(request.GET["q"])})
    return render(request, "workshop/parts.html")


urlpatterns = [
    path("", TemplateView.as_view(template_name="workshop/base.html")),
    path("en/ask/", ask, {"language": "en"}),
    path("de/frage/", ask, {"language": "de"}),
    path("service/", Service.as_view([Bicycle, Address])),
    path("reminder/", reminder),
    path("parts/", parts),
    script("htmx.js", "node_modules/htmx.org/dist/htmx.min.js"),
]
