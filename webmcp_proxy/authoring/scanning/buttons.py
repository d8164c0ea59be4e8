"""The buttons that a rule names: `submit`, `next` and `open`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.hazards import Hazards, strays
from webmcp_proxy.authoring.forms.kinds import names_a_purpose
from webmcp_proxy.authoring.forms.reading import Form, ancestors, ancestry, caption
from webmcp_proxy.authoring.forms.vocabulary import plain
from webmcp_proxy.authoring.scanning.selector_parts import is_lasting_class, is_stable
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import is_out_of_view

_STEP_OF = re.compile(
    r"(?:step|schritt|étape|paso|passo|stap|steg|krok|шаг)\s*(\d)\s*(?:/|\w{1,3}\s)\s*(\d)\b", re.I
)
_STEP_NAME = re.compile(r"step\b")
_AFTER_NEXT = re.compile(
    r"[ers]?( (to|zu[mr]?|step|page|schritt|seite|etape|paso|passo|stap|steg|krok|шаг)\b.*)?"
)
# These name the element that a button shows.
_POINTERS = ("popovertarget", "commandfor", "aria-controls", "data-bs-target", "data-target")
_CLOSES = re.compile("close|hide|dismiss")
# A form may appear after such a button, but pressing it is the person's decision.
_DECIDES = re.compile(
    f"accept|agree|allow|reject|akzept|zustimm|acept|{words.ORDER.pattern}|{words.DESTROYS.pattern}"
)
_CALLED_ID = re.compile(r"""['"]#?([\w-]+)['"]|([\w$]+)\.show""")


def selector_among(nodes: Sequence[LexborNode], scope: LexborNode | LexborHTMLParser) -> str | None:
    """One that matches just these in `scope`."""
    wanted = {node.mem_id for node in nodes}
    for css in _descriptions(nodes[0]):
        if {match.mem_id for match in scope.css(css)} == wanted:
            return css
    return None


def selector_on_page(node: LexborNode, tree: LexborHTMLParser) -> str | None:
    if own := selector_among([node], tree):
        return own
    for above in ancestors(node):
        is_a_landmark = above.tag in ("header", "main", "footer")
        anchor = f"#{above.id}" if is_stable(above.id or "") else is_a_landmark and above.tag
        if anchor and len(tree.css(anchor)) == 1 and (inner := selector_among([node], above)):
            return f"{anchor} {inner}"
    return None


def _descriptions(node: LexborNode) -> Iterator[str]:
    said = {key: text for key, text in node.attributes.items() if text and text.isprintable()}
    tag = node.tag or ""
    if not tag.isalpha():
        return
    if is_stable(said.get("id", "")):
        yield f"#{said['id']}"
    name, value, kind, label = (
        attribute_equals(key, said[key]) if key in said else ""
        for key in ("name", "value", "type", "aria-label")
    )
    yield from (tag + each for each in (name, name and value and name + value) if each)
    classes = sorted(said.get("class", "").split(), key=names_a_purpose, reverse=True)
    yield from (f"{tag}.{word}" for word in classes if is_lasting_class(word))
    yield from (tag + each for each in (value, label, kind) if each)
    for control in node.css("[name]")[:2] if tag not in ("input", "button", "a") else ():
        has = attribute_equals("name", control.attrs["name"] or "")
        yield from (f"{tag}:has(> {has})", f"{tag}:has(> * > {has})")
    if "placeholder" in said:
        yield tag + attribute_equals("placeholder", said["placeholder"])
    yield from (tag, f"{tag}[onclick]", f"{tag}:last-of-type")


def main_part(form: Form) -> Form | None:
    """ASP.NET puts one form around the whole page. Its longest run of fields stands for it."""
    is_the_page = any(control.get("name") == "__VIEWSTATE" for control in form.hidden)
    if len(form.buttons) < 2 or not (is_the_page or form.element.node.css_first("nav, main")):
        return None
    fields, buttons = {field.control for field in form.fields}, set(form.buttons)
    runs: list[list[Element]] = [[]]
    for control in form.controls:
        if control in fields:
            runs[-1].append(control)
        elif runs[-1] and control in buttons and not strays(control):
            runs[-1].append(control)
            runs.append([])
    return Form(form.element, form.schemas, max(runs[:-1], key=len)) if len(runs) > 1 else None


class Buttons:
    def __init__(self, form: Form, hazards: Hazards) -> None:
        self._form, self._hazards = form, hazards
        forward = [button for button in form.buttons if not strays(button)]
        self._nexts = [button for button in forward if words.NEXT.search(plain(caption(button)))]
        sending = set(form.submit_buttons).difference(self._nexts)
        self._finals = [button for button in forward if button in sending]
        self._steps = [button for button in self._nexts if _says_only_next(button)]

    @cached_property
    def sender(self) -> Element | None:
        if self._nexts and self._finals:
            final = self._finals[-1]
            if self._has_a_later_step or not _hiders(final, self._nexts[0]):
                return final
        return self._hazards.sending_button

    @cached_property
    def submit(self) -> str | None:
        """None if the form's first submit button is the one."""
        node = self.sender.node if self.sender else self._hazards.sending_link
        if node is None or self._form.submit_buttons[:1] == [self.sender]:
            return None
        return selector_among([node], self._form.element.node)

    @property
    def can_send(self) -> bool:
        form = self._form
        if self.sender is None and self._hazards.sending_link is None:
            lines = sum(field.type == "text" for field in form.fields)
            return not form.submit_buttons and lines == 1  # Enter sends such a form.
        return form.submit_buttons[:1] == [self.sender] or self.submit is not None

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
        field, sender = self.step_field, self.sender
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
        """Else "Continue" may send the form, by itself or through a hidden button."""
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


def _says_only_next(button: Element) -> bool:
    """Unlike "Continue with Google" or "Next month"."""
    rest = words.NEXT.sub("", plain(caption(button)))
    return bool(_AFTER_NEXT.fullmatch(rest)) or ":" in caption(button)


def _hiders(control: Element, shown: Element) -> set[int]:
    """The mem_id of each element that hides the one control, and not the other."""
    shared = {node.mem_id for node in ancestors(shown.node)}
    return {node.mem_id for node in ancestry(control.node) if is_out_of_view(node)} - shared


class Openers:
    """The buttons of one page that show a panel or a dialog."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def of(self, form: LexborNode) -> str | None:
        for node in ancestry(form):
            if node.tag == "details" and "open" not in node.attrs:
                own = selector_on_page(node, self._tree)
                return own and f"{own} > summary"
            if css := self._by_id.get(node.id or ""):
                # The button that closes it may say the same.
                inside = f":not({attribute_equals('id', node.id or '')} *)"
                return css + inside * bool(node.css_first(css))
        # What browser/openers.js found out by trying.
        marked = form.css_first("[data-webmcp-shown-by]")
        number = marked and marked.attrs["data-webmcp-shown-by"]
        button = number and self._tree.css_first(attribute_equals("data-webmcp-shows", number))
        return selector_on_page(button, self._tree) if button and not _decides(button) else None

    @cached_property
    def _by_id(self) -> dict[str, str]:
        found: dict[str, str] = {}
        pointing = ", ".join(f"[{name}]" for name in _POINTERS)
        for node in self._tree.css(f':is(a, button):is({pointing}, [onclick*="show" i])'):
            said = {key: value or "" for key, value in node.attributes.items()}
            about = (said.get(key, "") for key in ("command", "popovertargetaction", "class"))
            if _CLOSES.search(" ".join([*about, *said])) or _may_send(node) or _decides(node):
                continue
            for key in filter(said.get, _POINTERS):
                found.setdefault(said[key].removeprefix("#"), attribute_equals(key, said[key]))
            if called := _CALLED_ID.search(said.get("onclick", "")):
                name = called[1] or called[2]
                found.setdefault(name, attribute_equals("onclick", said["onclick"]))
        return found


def _decides(button: LexborNode) -> bool:
    return bool(_DECIDES.search(plain(short_text(button, 80))))


def _may_send(node: LexborNode) -> bool:
    is_submit = node.tag == "button" and node.attrs.get("type") != "button"
    return is_submit and any(above.tag == "form" for above in ancestors(node))
