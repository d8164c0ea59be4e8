"""How much of an unfinished page is decided, whatever the origin sends next."""

from webmcp_proxy.config.selectors import SelectorReach
from webmcp_proxy.page.groups import CHOICE_TYPES
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.parse.stopping import first_unsettled
from webmcp_proxy.page.stamping import Stamping

_LONGEST_NAME = len("<textarea")


def decided_length(stamping: Stamping, reach: SelectorReach) -> int:
    document = stamping.document
    holds = [document.end, *(form.start for form in document.forms if _may_regroup(form, stamping))]
    if (unsettled := first_unsettled(document, reach)) is not None:
        holds.append(unsettled)
    # The pause may fall inside a tag's name, before it can be told from any other.
    last_opening = document.page.rfind(b"<", max(document.end - _LONGEST_NAME, 0))
    if last_opening >= 0 and b">" not in document.page[last_opening:]:
        holds.append(last_opening)
    length = min(holds)
    # What a form's tags get is decided together, and `form=` can spread them over the page.
    for start, end in sorted(map(_extent, document.forms), reverse=True):
        if start < length <= end:
            length = start
    return length


def _may_regroup(form: Element, stamping: Stamping) -> bool:
    """A later control with `form=` could join a group, and so change which fieldset holds it."""
    return (
        form in stamping.taken
        and bool(form.get("id"))
        and any(control.input_type in CHOICE_TYPES for control in form.controls)
        and any(control.tag == "fieldset" for control in form.controls)
    )


def _extent(form: Element) -> tuple[int, int]:
    starts = [form.start, *(control.start for control in form.controls)]
    return min(starts), max(starts)
