"""What makes a form unfit for an agent as it stands."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile
from typing import Literal

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestry, caption
from webmcp_proxy.authoring.forms.vocabulary import plain
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import is_out_of_view

# Fields that are the person's to fill, or nobody's.
Role = Literal["password", "card", "honeypot", "captcha", "consent"]

_FEW_BOXES = 3
_CAPTCHA_WIDGET = (
    '[data-sitekey], [class*="captcha" i], [id*="captcha" i], [src*="captcha" i],'
    ' [name*="captcha" i], .cf-turnstile, altcha-widget'
)
_CARD_WIDGET = '[id*="card-element" i], [id*="card-number" i], [data-stripe], #payment-element'
_SCRIPTED_ATTRIBUTE = re.compile(
    r"(data-)?(hx-(post|get|put)|ng-submit|ajax|remote$|wf-page-id)|(@|v-on:|x-on:|wire:|\(ng)submit"
)
_SCRIPTED_CLASS = re.compile(r"ajax|elementor-form|hs-form", re.I)  # Those two have no preset.
_ACTS_AS_BUTTON = (
    '[onclick*="submit" i], a[href^="javascript:" i][href*="submit" i], a[href*="__doPostBack"],'
    ' a[class*="submit" i], a[id*="submit" i]'
)
_CANCELS = re.compile(r"preventDefault|return\s*(false|!1)\s*;?\s*$")
_SENDS = re.compile(r"submit\s*\(|__doPostBack|location", re.IGNORECASE)
# As in browser/src/form/fields.ts.
_SECRET = re.compile(
    r"\b(cc-|current-password|one-time-code|passw(or)?d\b|cv[vc]2?\b|card.?(num|no\b|exp|code)"
    r"|credit.?card|security.?code)"
)
_CHALLENGE = re.compile(
    r"captcha|turnstile|quiz|anti.?spam|honey.?pot|leave (this|it) .*(blank|empty)"
)


class Hazards:
    def __init__(self, form: Form) -> None:
        self._form = form

    @cached_property
    def roles(self) -> dict[Element, Role]:
        roles = ((field.control, self._role(field)) for field in self._form.fields)
        return {control: role for control, role in roles if role}

    def has(self, role: Role) -> bool:
        widget = {"captcha": _CAPTCHA_WIDGET, "card": _CARD_WIDGET}.get(role)
        in_widget = widget and self._form.element.node.css_first(widget)
        return bool(in_widget) or role in self.roles.values()

    @cached_property
    def misleading_button(self) -> Element | None:
        """The first submit button, which Chromium always takes, if it is not the one that sends."""
        buttons = self._form.submit_buttons
        if buttons and (destroys(buttons[0]) or (len(buttons) > 1 and strays(buttons[0]))):
            return buttons[0]
        return None

    @cached_property
    def sending_button(self) -> Element | None:
        """The button that a person would press to send the form."""
        submits = self._form.submit_buttons
        plain_buttons = [b for b in self._form.buttons if b.get("type").lower() == "button"]
        candidates = submits or plain_buttons[::-1]
        if len(candidates) == 1 and (submits or not strays(candidates[0])):
            return None if destroys(candidates[0]) else candidates[0]  # Whatever it says.
        return next((button for button in candidates if not strays(button)), None)

    @cached_property
    def sending_link(self) -> LexborNode | None:
        """What stands in for the button of a form that has none."""
        links = [] if self._form.buttons else self._form.element.node.css(_ACTS_AS_BUTTON)
        fit = [link for link in links if not _is_beside_the_point(plain(short_text(link, 80)))]
        return fit[-1] if fit else None

    @cached_property
    def submits_by_script(self) -> bool:
        form, button = self._form.element, self.sending_button
        return bool(
            form.get("action").strip().lower().startswith("javascript:")
            or _CANCELS.search(form.get("onsubmit")[-500:])
            or (self._form.preset and self._form.preset.sends_by_script)
            or _SCRIPTED_CLASS.search(form.get("class"))
            or any(
                _SCRIPTED_ATTRIBUTE.match(name) and value != "false"
                for name, value in form.attributes.items()
            )
            or (button and button not in self._form.submit_buttons and self._form.is_write())
            or (button and "use-ajax-submit" in button.get("class"))
        )

    @cached_property
    def takes_a_message(self) -> bool:
        """Such a form is a write even with no method, as when a script sends it."""
        return any(
            field.type == "textarea" or field.control.input_type in ("email", "password")
            for field in self._form.fields
        )

    @cached_property
    def sending_on_change(self) -> list[Element]:
        """The fields whose handler submits as soon as they are filled."""
        controls = (field.control for field in self._form.fields)
        return [c for c in controls if _SENDS.search(c.get("onchange") + c.get("oninput"))]

    def is_out_of_view(self, control: Element) -> bool:
        """As far as the markup tells."""
        return self.roles.get(control) == "honeypot" or any(
            map(is_out_of_view, self._ancestry(control))
        )

    def is_called_a_trap(self, field: Field) -> bool:
        if field.control.node.mem_id in self._form.left_out_by_preset:
            return field.type in ("text", "textarea")
        classes = (node.attrs.get("class") or "" for node in self._own_wrappers(field.control))
        said = f"{field.words} {plain(' '.join(classes))}"
        return bool(words.HONEYPOT.search(said)) or bool(
            words.TRAP.search(said)
            and not (
                words.TRAP.search(plain(field.wording)) or "required" in field.control.attributes
            )
        )

    def _role(self, field: Field) -> Role | None:
        control = field.control
        is_text = field.type in ("text", "number", "textarea")
        naming = plain(f"{control.get('name')} {control.get('autocomplete')}")
        if is_password(field):
            return "password"
        if field.type not in ("radio", "checkbox") and words.CARD.search(f"{naming} {field.words}"):
            return "card"
        if (is_text or field.type == "checkbox") and self._is_honeypot(field):
            return "honeypot"
        if words.CAPTCHA.search(field.words):
            return "captcha"
        if field.type == "checkbox" and self._asks_consent(field):
            return "consent"
        if field.type == "radio" and words.CONSENT.search(naming):
            return "consent"
        return None

    def _asks_consent(self, box: Field) -> bool:
        control = box.control
        is_in_a_list = self._fields_named[control.get("name")] > _FEW_BOXES  # As of topics.
        said = plain(control.get("name")) if is_in_a_list else box.words
        if words.CONSENT.search(said) or words.NEWSLETTER.search(said):
            return True
        # A box that must be ticked is no choice, whatever language it is in.
        is_required = "required" in control.attributes or control.get("aria-required") == "true"
        return is_required and self._fields_named[control.get("name")] == 1

    @cached_property
    def _fields_named(self) -> Counter[str]:
        return Counter(field.control.get("name") for field in self._form.fields)

    def _is_honeypot(self, field: Field) -> bool:
        control = field.control
        if self.is_called_a_trap(field):
            return True
        if len(self._form.fields) == 1:
            return False
        # Boxes are often hidden behind a drawn one, and a search hides its further options.
        if field.type == "checkbox" or "required" in control.attributes:
            return False
        if control.get("tabindex") == "-1" and "readonly" not in control.attributes:
            return True
        if field.type == "textarea" and sum(f.type == "textarea" for f in self._form.fields) == 1:
            return False  # An editor hides the text box that it stands for.
        may_attract_spam = self._form.is_write() or self.takes_a_message
        return may_attract_spam and any(map(is_out_of_view, self._own_wrappers(control)))

    def _own_wrappers(self, control: Element) -> Iterator[LexborNode]:
        """The control and those of its near ancestors that hold hardly any other field."""
        most = min(3, len(self._form.fields) - 1)
        return (n for n in self._ancestry(control) if self._fields_in[n.mem_id] <= most)

    @cached_property
    def _fields_in(self) -> Counter[int]:
        fields = self._form.fields
        return Counter(node.mem_id for field in fields for node in self._ancestry(field.control))

    def _ancestry(self, control: Element) -> Iterator[LexborNode]:
        return takewhile(lambda node: node.tag != "form", islice(ancestry(control.node), 8))


def is_password(field: Field) -> bool:
    """Not by `new-password`, which many a field bears only to keep autofill away."""
    control, name = field.control, plain(field.control.get("name"))
    hints = control.get("autocomplete").split()
    if control.input_type == "password" or {"current-password", "one-time-code"} & set(hints):
        return True
    is_about_one = any(each.search(name) for each in (words.EMAIL, words.RECOVERY))
    return field.type == "text" and bool(words.PASSWORD.search(name)) and not is_about_one


def is_withheld(control: Element, label: str) -> bool:
    """Whether our script leaves a field, boxes apart, to the person unless a param names it."""
    naming = naming_of(control, label)
    return bool(
        control.input_type == "password"
        or _SECRET.search(f"{naming} {control.get('autocomplete').replace('new-password', '')}")
        or (control.tag != "textarea" and _CHALLENGE.search(naming))
    )


def naming_of(control: Element, label: str) -> str:
    """The text in which our script looks for such words."""
    marks = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", f"{control.get('id')} {control.get('class')}")
    return f"{control.get('name')} {marks} {label}".replace("_", "-").lower()


def destroys(button: Element) -> bool:
    return bool(words.DESTROYS.search(_meaning(button)))


def strays(button: Element) -> bool:
    return _is_beside_the_point(_meaning(button))


def _is_beside_the_point(meaning: str) -> bool:
    return bool(words.DESTROYS.search(meaning) or words.SIDETRACKS.search(meaning))


def _meaning(button: Element) -> str:
    meaning = plain(caption(button) or f"{button.get('name')} {button.get('class')}")
    if (
        meaning == "reset"
        and button.owner
        and words.PASSWORD.search(plain(short_text(button.owner.node)))
    ):
        return "reset password"
    return meaning
