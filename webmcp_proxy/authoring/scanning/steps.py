"""The `next` of a rule: the button that only leads to a form's next step."""

import re
from functools import cached_property

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.markup_buttons import (
    is_side_button,
    sending_button,
)
from webmcp_proxy.authoring.forms.reading import Form, ancestors, ancestry, caption
from webmcp_proxy.authoring.scanning.element_selectors import selector_among
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import is_out_of_view
from webmcp_proxy.words import plain

_STEP_OF = re.compile(
    r"(?:step|schritt|étape|paso|passo|stap|steg|krok|шаг)\s*(\d)\s*(?:/|\w{1,3}\s)\s*(\d)\b", re.I
)
_STEP_NAME = re.compile(r"step\b")
_AFTER_NEXT = re.compile(
    r"[ers]?( (to|zu[mr]?|step|page|schritt|seite|etape|paso|passo|stap|steg|krok|шаг)\b.*)?"
)


class Steps:
    def __init__(self, form: Form, hazards: Hazards) -> None:
        self._form, self._hazards = form, hazards
        forward = [button for button in form.buttons if not is_side_button(button)]
        self._nexts = [button for button in forward if words.NEXT.search(plain(caption(button)))]
        sending = set(form.submit_buttons).difference(self._nexts)
        self._finals = [button for button in forward if button in sending]
        self._steps = [button for button in self._nexts if _says_only_next(caption(button))]

    @cached_property
    def final_button(self) -> Element | None:
        """The button of the last step, if the page holds all the steps."""
        return self._finals[-1] if self._has_a_later_step else None

    @cached_property
    def has_fields_to_come(self) -> bool:
        """True if a button or a link says "Next", and hidden fields follow it."""
        fields = (f.control for f in self._form.fields if not self._hazards.is_called_a_trap(f))
        hidden = {each.node.mem_id for each in fields if self._hazards.is_out_of_view(each)}
        buttons = {button.node.mem_id for button in self._steps}
        has_passed_next = False
        for node in self._form.element.node.css("a, button, input, select, textarea"):
            if has_passed_next and node.mem_id in hidden:
                return True
            is_a_link_on = node.tag == "a" and _says_only_next(short_text(node, 80))
            has_passed_next |= is_a_link_on or node.mem_id in buttons
        return False

    @cached_property
    def step_field(self) -> Element | None:
        """The hidden input in which a form of several pages keeps its place."""
        return next((c for c in self._form.hidden if _STEP_NAME.search(plain(c.get("name")))), None)

    @cached_property
    def next(self) -> str | None:
        """It is pressed without the person, so it must never match the button that sends."""
        scope = self._form.element.node
        if self._has_a_later_step:
            return selector_among([button.node for button in self._steps], scope)
        field, sender = self.step_field, sending_button(self._form)
        if not (field and sender and field.get("value").isdecimal()):
            return None
        # "Step 1 of 2" also stands over a subscription, whose second step is an email.
        if not (sender in self._steps or "current step" in plain(field.get("name"))):
            return None
        counted = _STEP_OF.search(short_text(scope.parent or scope, 1000))
        if not counted or counted[1] != "1" or counted[2] < "2" or len(field.get("value")) > 1:
            return None
        first, name = int(field.get("value")), attribute_equals("name", field.get("name"))
        values = [f'[value="{first + step}"]' for step in range(int(counted[2]) - 1)]
        on_step = values[0] if len(values) == 1 else f":is({', '.join(values)})"
        button = selector_among([sender.node], scope)
        # Later steps also have a button that goes back.
        is_telling = button not in (None, "button", 'button[type="submit"]')
        return f"form:has({name}{on_step}) {button if is_telling else 'button:not([name])'}"

    @cached_property
    def _has_a_later_step(self) -> bool:
        """True if fields and a sending button come after "Continue", which else may send."""
        if not (self._steps and self._finals and caption(self._finals[-1])):
            return False
        forward, final = self._steps[0], self._finals[-1]
        fields = [f.control for f in self._form.fields if not self._hazards.is_called_a_trap(f)]
        later = [each for each in fields if each.start > forward.start or _hiders(each, forward)]
        if not 0 < len(later) < len(fields):
            return False
        hiders = _hiders(final, forward)
        if forward in self._form.submit_buttons:
            return any(hiders & _hiders(each, forward) for each in later)
        return bool(hiders) or final.node.parent != forward.node.parent  # A stylesheet may hide it.


def _says_only_next(text: str) -> bool:
    """True for "Next step", but not for "Continue with Google" or "Next month"."""
    rest, says_next = words.NEXT.subn("", plain(text))
    return bool(says_next and (_AFTER_NEXT.fullmatch(rest) or ":" in text))


def _hiders(control: Element, shown: Element) -> set[int]:
    """The mem_id of each element that hides the one control, and not the other."""
    shared = {node.mem_id for node in ancestors(shown.node)}
    return {node.mem_id for node in ancestry(control.node) if is_out_of_view(node)} - shared
