"""Completing a proposed rule from what the browser script makes of it.

The script alone judges a form's fields, its button and whether it is shown. Markup gives only a
draft, which is tried here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from webmcp_proxy.authoring.browser.explanation import ExplainedButton, Explanation
from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.scanning.purposes import WORDS_FOR
from webmcp_proxy.authoring.scanning.refusals import NOTHING_TO_FILL
from webmcp_proxy.authoring.scanning.sightings import Button, Sighting
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.words import any_of, plain

Keys = dict[str, Any]  # Of a rule, as they stand in webmcp.toml.

_NEVER_THE_AGENT_S = ("secret", "captcha", "consent", "trap")
_FINAL = any_of("final_button")


class OpenPage(Protocol):
    """A page in a browser."""

    runs_scripts: bool

    def explain(self, rule: FormRule) -> Explanation: ...

    def find_opener(self, rule: FormRule) -> str | None:
        """A selector for what shows the rule's form."""


@dataclass(frozen=True, slots=True)
class Proof:
    keys: Keys
    button: str = ""  # The words on the button that sends the form.
    labels: tuple[str, ...] = ()  # Of the fields that an agent is offered.
    refusal: str | None = None


# Takes the sightings of one form, its selector and its other keys. None if nobody could be asked.
Prove = Callable[[list[Sighting], str, Keys], Proof | None]


def proof_on(page: OpenPage, forms: list[Sighting], selector: str, draft: Keys) -> Proof:
    """`page` shows the first of the `forms`."""
    form, keys = forms[0], dict(draft)

    def rule(**changes: Any) -> FormRule:
        table = {"name": "proposal", "description": "-", "selector": selector}
        preset = {"preset": form.preset.name} if form.preset else {}
        return FormRule.model_validate(table | preset | keys | changes)

    bare = page.explain(rule(params=[], exclude=[], read_only=None))
    if bare.root is None:
        # A preset may know a form that is not there yet, such as that of a filled cart.
        is_excused = form.preset or not page.runs_scripts
        return Proof(keys, refusal=None if is_excused else "it is gone when its page is reloaded")
    keys |= _needed_for_fields(keys, bare, form)
    if not form.preset and form.purpose != "other":
        keys.pop("read_only", None)
        if bare.reads != (form.purpose == "search"):
            keys["read_only"] = not bare.reads
    found = page.explain(rule())
    has_a_use = found.offered or form.purpose == "order" or form.has_fields_to_come
    is_closed = not (found.is_shown and has_a_use)
    if is_closed and not found.has_opener and (opener := page.find_opener(rule())):
        keys["open"] = opener
    elif is_closed and page.runs_scripts and (refusal := _refusal_of_closed(forms, found)):
        return Proof(keys, refusal=refusal)
    if button := None if form.preset else _button_to_name(forms, found):
        keys["submit"] = button.selector
    if form.may_be_sent_unasked:
        keys["autosubmit"] = True
    sender = button or (None if found.is_step else found.button)
    labels = tuple(each.label for each in found.offered if each.kind != "boolean")
    return Proof(keys, sender.text if sender else "", labels)


def _refusal_of_closed(forms: list[Sighting], found: Explanation) -> str | None:
    form = forms[0]
    if found.has_opener or form.preset:
        return None
    if found.is_shown:
        return NOTHING_TO_FILL
    # A newsletter's pop-up comes by itself, and a search works while it is hidden.
    is_worth_waiting_for = form.purpose != "other" and form.index is not None
    is_worth_waiting_for |= any(each.is_shown for each in forms[1:])
    return None if is_worth_waiting_for else "it is hidden, and no button was found that shows it"


def _needed_for_fields(keys: Keys, bare: Explanation, form: Sighting) -> Keys:
    """The draft's `params` and `exclude`, less what the script does by itself or must not do."""
    fields = {field.control.get("name"): field for field in bare.fields}
    params = []
    for param in keys.get("params", ()):
        field = fields.get(param.get("name"))
        is_gone = "name" in param and not (field or param.get("allow_hidden") or "next" in keys)
        is_kept_back = field and field.reason in _NEVER_THE_AGENT_S and field.kind != "boolean"
        if is_gone or is_kept_back:
            continue  # Its name is new with each load, or a param would hand it to the agent.
        is_labelled = field and field.label == param.get("description")
        own = {key: text for key, text in param.items() if key != "description" or not is_labelled}
        if len(own) > 1 or own == param:
            params.append(own)
    left_alone = {
        attribute_equals("name", name)
        for name, field in fields.items()
        if field.owner != "agent" and name in form.suspect_names
    }
    exclude = [css for css in keys.get("exclude", ()) if css not in left_alone]
    return {"params": params, "exclude": exclude}


def _button_to_name(forms: list[Sighting], found: Explanation) -> Button | None:
    """The button that sends, if the form has several and every page has this one."""
    form = forms[0]
    if form.own_button:
        button: Button | None = form.own_button
    elif len(form.buttons) < 2 or found.is_step:
        return None
    else:
        chosen = found.button or _saying_the_purpose(form, found.candidates)
        if chosen is None or words.NEXT.search(plain(chosen.text)):
            return None  # A later step may have the button that sends.
        button = _same_in_markup(chosen, form.buttons)
    if button is None or button.selector is None:
        return None
    is_everywhere = all(button.selector in [b.selector for b in each.buttons] for each in forms)
    return button if is_everywhere else None


def _saying_the_purpose(
    form: Sighting, candidates: tuple[ExplainedButton, ...]
) -> ExplainedButton | None:
    """Where the script is unsure, as between "Create" and "Create and add another"."""
    patterns = [words.SENDS, words.WRITES, _FINAL, WORDS_FOR.get(form.purpose, words.SENDS)]
    fit = [each for each in candidates if any(p.search(plain(each.text)) for p in patterns)]
    fit = [each for each in fit if not words.SIDE_BUTTON.search(plain(each.text))] or fit
    shortest = min(fit, key=lambda each: len(each.text), default=None)
    is_the_plain_one = shortest and all(each.text.startswith(shortest.text) for each in fit)
    return shortest if is_the_plain_one else None


def _same_in_markup(chosen: ExplainedButton, buttons: tuple[Button, ...]) -> Button | None:
    """An id or a class may be another on each load, so they only settle a tie."""
    alike = [
        button
        for button in buttons
        if all(button.attributes.get(key, "") == chosen.get(key) for key in ("name", "value"))
        if plain(button.text) == plain(chosen.text)
    ]
    return max(
        alike, key=lambda b: len(b.attributes.items() & chosen.attributes.items()), default=None
    )
