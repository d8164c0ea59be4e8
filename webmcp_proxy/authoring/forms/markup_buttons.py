"""A guess at a form's buttons from its markup, by which `scan` tells what the form is for.

The button that a call presses is the script's choice alone.
"""

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.reading import Form, caption
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import short_text
from webmcp_proxy.words import plain

DRAWN_BUTTON = ':is(div, span)[class*="submit" i]:not(:has(*))'
_ACTS_AS_BUTTON = (
    '[onclick*="submit" i], a[href^="javascript:" i][href*="submit" i], a[href*="__doPostBack"],'
    f' a[class*="submit" i], a[id*="submit" i], {DRAWN_BUTTON}'
)


def sending_button(form: Form) -> Element | None:
    """The button that a person would most likely press to send the form."""
    submits = form.submit_buttons
    plain_buttons = [button for button in form.buttons if button.get("type").lower() == "button"]
    candidates = submits or plain_buttons[::-1]
    if len(submits) == 1:  # A form's only submit button sends it, whatever else it says.
        return None if destroys(submits[0]) else submits[0]
    return next((button for button in candidates if not is_side_button(button)), None)


def sending_link(form: Form) -> LexborNode | None:
    """The link that stands in for the button of a form that has none."""
    links = [] if form.buttons else form.element.node.css(_ACTS_AS_BUTTON)
    fit = [link for link in links if not _is_beside_the_point(plain(short_text(link, 80)))]
    return fit[-1] if fit else None


def destroys(button: Element) -> bool:
    return bool(words.DESTROYS.search(_meaning(button)))


def is_side_button(button: Element) -> bool:
    """True for Back, Preview, Delete and the like, which do not send the form."""
    return _is_beside_the_point(_meaning(button))


def _is_beside_the_point(meaning: str) -> bool:
    return bool(words.DESTROYS.search(meaning) or words.SIDE_BUTTON.search(meaning))


def _meaning(button: Element) -> str:
    meaning = plain(caption(button) or f"{button.get('name')} {button.get('class')}")
    if (
        meaning == "reset"
        and button.owner
        and words.PASSWORD.search(plain(short_text(button.owner.node)))
    ):
        return "reset password"
    return meaning
