"""The heading under which a person finds a form."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.vocabulary import THANKS
from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import is_hidden
from webmcp_proxy.words import plain

_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HEADINGS = ", ".join(_TAGS)
_DRAWN_HEADINGS = f"{_HEADINGS}, [role=heading], .card-header, .panel-heading"
_FIELDS = 'input:not([type="hidden" i]), select, textarea'
# A heading outside one of these is about something else.
_REGIONS = ("body", "main", "header", "footer", "aside", "nav", "dialog", "li")
_ANOTHER_SUBJECT = "form, article, nav, li a"
_ANSWER_CLASS = re.compile(r"(^|[\s_-])(success|thank|error|done)")
_A_COUNT = re.compile(
    r"^(\d+ (?!\w* ?(step|minute|day))|(no|one|(noch )?keine?|aucune?|pas de|sin|nessun\w?|geen) )"
    r"|\byet$|(comments|replies|reviews) \d+$"
)
_A_BYLINE = re.compile(
    r"^(by|(posted|written|published|submitted|updated|asked) (by|on|at|in))\b"
    r"|\b(second|minute|hour|day|week|month|year)s? ago\b|\b(vor|il y a|hace) \d+ \w"
)
_A_DATE = re.compile(
    r"\d{1,4}([./-])\d\d?\1\d{2,4}|(\d\d?\w*\.? [^\W\d]+\.?|[^\W\d]+\.? \d\d?\w*),? (19|20)\d\d"
)
_FURTHEST = 24  # Siblings and ancestors that are looked at.
_INTRODUCTION = 250  # Characters in a block that only introduces what follows it.


def heading_of(form: LexborNode) -> LexborNode | None:
    inside = form.css(f"{_HEADINGS}, legend, {_FIELDS}")
    first = next((node for node in inside if not _is_for_later(node, form)), None)
    if first and (_covers_all(first, form) if first.tag == "legend" else first.tag in _TAGS):
        return first if _is_a_title(first) else None
    for block in _blocks_before(form):
        if block.css_first(_ANOTHER_SUBJECT):
            break
        headings = [node for node in block.css(_DRAWN_HEADINGS) if not _is_for_later(node, block)]
        if headings and len(short_text(block)) <= _INTRODUCTION:
            return headings[-1] if _is_a_title(headings[-1]) else None
        if headings:
            break
    return None


def introduction_to(form: LexborNode) -> str:
    """The few words just before it, such as "Enter your address and we will send you a link"."""
    for block in _blocks_before(form):
        if block.css_first(_ANOTHER_SUBJECT):
            break
        if text := short_text(block, _INTRODUCTION + 1):
            return text if len(text) <= _INTRODUCTION else ""
    return ""


def title_in(heading: LexborNode) -> str:
    """The heading's text, without a subtitle, or a link such as WordPress's "Cancel reply"."""
    own = short_text(heading, skipping=("a", "small", "button", "div", "p"))
    return own if any(map(str.isalpha, own)) else short_text(heading)


def _is_for_later(heading: LexborNode, block: LexborNode) -> bool:
    """True for a heading that is hidden within the block, or that answers a sent form."""
    if heading.tag not in _TAGS:
        return False
    node: LexborNode | None = heading
    while node and node.mem_id != block.mem_id:
        if is_hidden(node) or _ANSWER_CLASS.search(node.attrs.get("class") or ""):
            return True
        node = node.parent
    return bool(THANKS.search(plain(short_text(heading))))


def _is_a_title(heading: LexborNode) -> bool:
    """False for a toolbar, a link to another page, a byline, or a count: "No comments yet"."""
    link = heading.css_first('a[href]:not([href^="#"])')
    if link and short_text(link) == short_text(heading):
        return False
    if _is_a_byline(short_text(heading)):
        return False
    return not (len(heading.css("button")) > 1 or _A_COUNT.search(plain(short_text(heading))))


def _is_a_byline(text: str) -> bool:
    """A date with little else is one too, but "Sign up for the fair on 3 May 2031" is a title."""
    rest, dates = _A_DATE.subn("", text)
    return bool(_A_BYLINE.search(plain(text)) or (dates and len(plain(rest).split()) <= 3))


def _covers_all(legend: LexborNode, form: LexborNode) -> bool:
    """True if this legend covers every field, and so is the form's title."""
    return bool(legend.parent and len(legend.parent.css(_FIELDS)) == len(form.css(_FIELDS)))


def _blocks_before(form: LexborNode) -> Iterator[LexborNode]:
    node, steps = form, 0
    while steps < _FURTHEST:
        if node.prev is not None:
            node = node.prev
            if node.is_element_node and not is_hidden(node):
                yield node
        elif (parent := node.parent) and parent.tag not in _REGIONS and not _is_a_region(parent):
            node = parent
        else:
            return
        steps += node.is_element_node


def _is_a_region(node: LexborNode) -> bool:
    return node.attrs.get("role") in ("dialog", "contentinfo", "banner") or node.id == "footer"
