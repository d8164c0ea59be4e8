"""Why a form should be no tool."""

import re

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.controls import is_fixed
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.kinds import Evidence
from webmcp_proxy.authoring.forms.markup_buttons import (
    destroys,
    is_side_button,
    sending_button,
    sending_link,
)
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestors, caption
from webmcp_proxy.authoring.scanning.purposes import Purpose
from webmcp_proxy.authoring.scanning.steps import Steps
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.words import plain

NOTHING_TO_FILL = "it has nothing for an agent to fill"
CHANGES_SETTINGS = "it changes settings"
IN_A_LIST = "each item of a list has one, and a rule can take only one"

_ADDRESS = re.compile(r"https?:|\.*/\w")
_ITEM = re.compile(r"(card|item|product|teaser|tile)\b", re.IGNORECASE)
_COMMENT = re.compile(r"(comments?|reply|replies|answers?)([-_]?(list|\d+))?", re.IGNORECASE)
_SETTINGS = re.compile(
    r"settings|prefs\b|\bpreferences|my account|einstellungen|parametres|configuracion|настроики"
)
_NEW_TEXT = re.compile(r"\b(add|new|create|reply) ?(topic|thread|post|reply|form)?\b")
_COOKIES = re.compile("cookie|consent")
_LINKED_TITLE = ":is(h2, h3, h4, h5) a[href], a[href]:has(h2, h3, h4, h5, img)"
_PROMPT = 200  # A textarea with more characters than this holds content, not a prompt.


def open_fields(form: Form, hazards: Hazards) -> list[Field]:
    """The fields that an agent may fill, as far as the markup tells."""
    return [
        field
        for field in form.fields
        if field.type != "file" and not is_fixed(field.control)
        if field.control not in hazards.roles
        if field.control.node.mem_id not in form.left_out_by_preset
    ]


def danger_in(hazards: Hazards) -> str | None:
    """A reason to refuse the form that holds even if a preset knows it."""
    if hazards.has("password"):
        return "it asks for a password"
    return "it asks for a payment card" if hazards.has("card") else None


def objection_to(
    form: Form, hazards: Hazards, evidence: Evidence, purpose: Purpose, steps: Steps
) -> str | None:
    fields, buttons = open_fields(form, hazards), form.submit_buttons
    is_unknown = purpose == "other"
    if (purpose != "search" and buttons and all(map(destroys, buttons))) or (
        is_unknown and evidence.says(words.DESTROYS, "heading", "action")
    ):
        return "all it does is delete, cancel or log out"
    if not (
        fields or (purpose == "order" and buttons) or _has_widgets(form) or steps.has_fields_to_come
    ):
        return NOTHING_TO_FILL
    if purpose != "search" and evidence.says(words.COMMANDS, "caption", "heading"):
        return "it runs commands or changes a database"
    if _edits(fields, evidence, purpose):
        return "it edits what is already there, which a call would replace"
    if (is_unknown and _only_changes_the_view(form, fields)) or _is_a_menu(
        fields, form, evidence, purpose
    ):
        return "it is a menu or a switch, such as for the language"
    is_only_choices = fields and all(field.type in ("checkbox", "radio") for field in fields)
    if is_only_choices and evidence.says(_COOKIES, "tag", "heading", "wrapper"):
        return "it asks for consent, which is the person's to give"
    if is_unknown and form.may_post and _is_about_settings(evidence):
        return CHANGES_SETTINGS
    if purpose in ("order", "other") and _is_about_another_page(form.element.node):
        return IN_A_LIST
    return None


def is_a_settings_page(path: str) -> bool:
    """True for /user/settings/keys, but not for an article at /camera-settings."""
    parts = [plain(part.removesuffix(".php")) for part in path.split("/")]
    return any(map(_SETTINGS.fullmatch, parts)) or parts[-1] == "profile"


def is_a_side_dialog(form: Form, evidence: Evidence) -> bool:
    """An application has many, for an export or a due date. None takes a message or an address."""
    texts = sum(field.type == "text" for field in form.fields)
    is_personal = any(words.PERSONAL.search(field.words) for field in form.fields)
    return not (texts > 1 or is_personal or evidence.has_email or form.takes_a_message)


def is_in_an_item(form: LexborNode) -> bool:
    around = ancestors(form)
    tags = [node.tag for node in around]
    names = " ".join(node.attrs.get(key) or "" for node in around for key in ("id", "class"))
    is_in_a_comment = any(map(_COMMENT.fullmatch, names.split()))
    return is_in_a_comment or "li" in tags or "tr" in tags or tags.count("article") > 1


def has_no_sender(form: Form, button: Element | None) -> bool:
    """`button` is the one that most likely sends the form."""
    if form.element.tag != "form":
        if button is None:
            return sending_link(form) is None
        return is_side_button(button) or not caption(button)
    # A script may build the button, or keep it outside. But boxes alone only select rows.
    only_selects = form.fields and not any(f.type in ("text", "textarea") for f in form.fields)
    return button is None and bool(form.submit_buttons or only_selects)


def _has_widgets(form: Form) -> bool:
    """True if it may have fields that only a browser sees, as in a custom element."""
    return any(
        "-" in (node.tag or "") and ("name" in node.attrs or "label" in node.attrs)
        for node in form.element.node.css("*")
    ) or bool(form.element.node.css_first("[contenteditable], [role=textbox], [role=combobox]"))


def _edits(fields: list[Field], evidence: Evidence, purpose: Purpose) -> bool:
    contents = [len(f.control.node.text().strip()) for f in fields if f.type == "textarea"]
    is_blank = not any(contents) and not any(
        field.control.get("value") for field in fields if field.type == "text"
    )
    if is_blank and evidence.has_email:  # Even under "Write to the editor".
        return False
    if contents and evidence.says(words.EDITS, "caption", "heading", "tag"):
        # An editor that comes empty may well start a topic or a reply.
        is_for_new_text = purpose in ("comment", "review") or evidence.says(
            _NEW_TEXT, "tag", "hidden"
        )
        return any(contents) or not is_for_new_text
    return purpose == "other" and (
        any(length > _PROMPT for length in contents)
        or (any(contents) and evidence.says(words.WRITES, "caption") and len(fields) < 4)
        or evidence.says(words.EDITS, "heading")
    )


def _is_about_settings(evidence: Evidence) -> bool:
    # A mailing list may take its addresses at /preferences.
    places = ["heading", "tag"] if evidence.has_email else ["heading", "tag", "action"]
    return evidence.says(_SETTINGS, *places)


def _only_changes_the_view(form: Form, fields: list[Field]) -> bool:
    """True for a GET form with one list, a page size, or a few boxes and an Update button."""
    if form.may_post or not fields:
        return False
    types, captions = [f.type for f in fields], " ".join(map(caption, form.submit_buttons))
    return (
        types == ["select"]
        or all(words.MENU.search(field.words) for field in fields)
        or (set(types) <= {"checkbox", "radio"} and plain(captions) in ("", "update", "refresh"))
    )


def _is_a_menu(fields: list[Field], form: Form, evidence: Evidence, purpose: Purpose) -> bool:
    if purpose == "order" or not 0 < len(fields) <= 8:
        return False
    if len(fields) == 1 and fields[0].control.get("name").lower() in ("page", "paged"):
        return True
    if any(field.type not in ("select", "radio") for field in fields):
        return False
    options = (option for field in fields for option in field.control.node.css("option[value]"))
    return (
        sending_button(form) is None
        or any(_ADDRESS.match(option.attrs["value"] or "") for option in options)
        or all(words.MENU.search(field.words) for field in fields)
        or (purpose == "other" and evidence.says(words.MENU, "tag", "action", "button", "fields"))
    )


def _is_about_another_page(form: LexborNode) -> bool:
    """True in a strip of related products, where each has a link and a button of its own."""
    for node in ancestors(form, 4):
        is_an_item = node.tag in ("li", "article") or _ITEM.search(node.attrs.get("class") or "")
        if node.tag in ("main", "footer") or node.css_first("h1"):
            break
        if is_an_item and any(map(_leads_to_a_page, node.css(_LINKED_TITLE))):
            return True
    return False


def _leads_to_a_page(link: LexborNode) -> bool:
    """A product's own picture leads to a larger one."""
    return not re.search(
        r"(?i)^(#|javascript:)|\.(jpe?g|png|webp|avif)\b", link.attrs["href"] or "#"
    )
