"""The passwords, cards, traps and consent that markup shows, by which `scan` sorts forms.

Which fields an agent is offered is the script's choice alone.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile
from typing import Literal

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestry
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.visibility import is_out_of_view
from webmcp_proxy.words import plain

# Fields that are the person's to fill, or nobody's.
Role = Literal["password", "card", "honeypot", "captcha", "consent"]

_FEW_BOXES = 3
_CAPTCHA_WIDGET = (
    '[data-sitekey], [class*="captcha" i], [id*="captcha" i], [src*="captcha" i],'
    ' [name*="captcha" i], .cf-turnstile, altcha-widget'
)
_CARD_WIDGET = '[id*="card-element" i], [id*="card-number" i], [data-stripe], #payment-element'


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

    def is_out_of_view(self, control: Element) -> bool:
        """True if the markup itself hides the control, or shows it to be a trap."""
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
        if _is_password(field):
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
        # In a list of topics, a label may say anything.
        is_in_a_list = self._fields_named[control.get("name")] > _FEW_BOXES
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
        may_attract_spam = self._form.is_write() or self._form.takes_a_message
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


def _is_password(field: Field) -> bool:
    """The hint `new-password` does not count: many a field has it only to keep autofill away."""
    control, name = field.control, plain(field.control.get("name"))
    hints = control.get("autocomplete").split()
    if control.input_type == "password" or {"current-password", "one-time-code"} & set(hints):
        return True
    is_about_one = any(each.search(name) for each in (words.EMAIL, words.RECOVERY))
    return field.type == "text" and bool(words.PASSWORD.search(name)) and not is_about_one
