"""What a rule may claim that a form does. Its kind is a best guess; a claim needs its words."""

import re
from itertools import islice
from typing import Literal

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.kinds import Evidence
from webmcp_proxy.authoring.forms.reading import Form, ancestry
from webmcp_proxy.words import any_of, plain

Purpose = Literal[
    "search",
    "login",
    "registration",
    "password_recovery",
    "contact",
    "comment",
    "review",
    "newsletter",
    "order",
    "other",
]

# These belong to a template, so other pages than those scanned will have them too.
ON_MANY_PAGES = ("search", "newsletter", "comment", "review", "order")
# These are about the product or article of their page.
ABOUT_THE_PAGE = ("comment", "review", "order")

_REVIEW = re.compile(r"\breview|bewertung|\bavis\b|reseña|recension|отзыв")
_FILTER_NAME, _FILTER_CAPTION = any_of("filter_name"), any_of("filter_caption")
_CREATES = re.compile(r"^(create|new|open a|start a)\b(?! (a )?message)")
_BOOKS = re.compile(
    r"^book\b|\b(booking|reserv|appointment|buchen|buchung|termin\b|prenota|rendez vous)"
)
_WEBSITE = re.compile(r"\bweb ?site\b")
_TITLE = re.compile(r"\b(title|subject|summary)\b")
_NO_PURCHASE = re.compile(r"check ?out|\bpay|donat|update|coupon|\bplace\b|track|status|quantit")
_SEARCH_CLASS = re.compile(r"(?<!re)search(?! ?(result|page))")
_NEAREST = 4  # Elements, counted from a box outwards, whose classes are about that box.
WORDS_FOR: dict[Purpose, re.Pattern[str]] = {
    "search": words.SEARCH,
    "login": words.LOGIN,
    "registration": words.REGISTRATION,
    "password_recovery": words.RECOVERY,
    "contact": words.CONTACT,
    "comment": words.COMMENT,
    "review": _REVIEW,
    "newsletter": words.NEWSLETTER,
    "order": words.ORDER,
}


def purpose_of(form: Form, evidence: Evidence) -> Purpose:
    kind, says = evidence.kind, evidence.says
    if form.preset and form.preset.kind:
        return "order" if form.preset.kind == "cart" else form.preset.kind
    is_named_a_filter = says(_FILTER_NAME, "tag") or says(_FILTER_CAPTION, "heading", "caption")
    is_a_filter = kind in ("other", "order") and not form.may_post and is_named_a_filter
    if kind in ("search", "other") and _is_a_lone_search_box(form, evidence):
        return "search"
    if kind == "search" or form.is_plainly_a_search or is_a_filter:
        return "search" if _only_searches(form, evidence) else "other"
    if kind == "contact":
        if not any(field.type == "textarea" for field in form.fields):
            return "other"
        if says(_REVIEW, "button", "tag", "heading"):
            return "review"
        is_a_booking = says(_BOOKS, "caption", "heading") and not says(words.CONTACT, "heading")
        if is_a_booking or _starts_a_record(form, evidence):
            return "other"
        # A box for comments and one for the writer's website are what a blog asks for.
        is_a_blogs = says(_WEBSITE, "fields") and says(words.COMMENT, "fields")
        is_said_to_comment = is_a_blogs or says(words.COMMENT, "button", "tag")
        if is_said_to_comment and not says(words.CONTACT, "heading", "tag"):
            return "comment"
        is_said = says(words.CONTACT, "button", "heading", "tag", "action")
        is_said |= evidence.has_email and says(words.CONTACT, "fields")
    elif kind == "newsletter":
        is_said = says(words.NEWSLETTER, "button", "heading", "tag", "action", "wrapper", "fields")
    elif kind == "order":
        is_said = says(words.ORDER, "button") and not says(_NO_PURCHASE, "caption")
    else:
        is_said = kind != "other" and says(WORDS_FOR[kind], "button", "heading", "tag", "action")
    return kind if is_said else "other"


def _is_a_lone_search_box(form: Form, evidence: Evidence) -> bool:
    """With no button and no label, only the classes on and around the box say what it is for."""
    is_lone = [field.type for field in form.fields] == ["text"] and not form.buttons
    if not is_lone or form.element.tag != "form" or form.may_post:
        return False
    around = islice(ancestry(form.fields[0].control.node), _NEAREST)
    classes = plain(" ".join(node.attrs.get("class") or "" for node in around))
    is_for_writing = evidence.says(words.WRITES, "fields", "tag", "action")
    return (
        bool(_SEARCH_CLASS.search(classes)) and evidence.takes_only_criteria and not is_for_writing
    )


def _starts_a_record(form: Form, evidence: Evidence) -> bool:
    """True for a new issue or topic, whose form often shares its classes with a comment's."""
    if evidence.says(words.COMMENT, "caption", "heading"):
        return False
    has_a_title = any(f.type == "text" and _TITLE.search(f.words) for f in form.fields)
    is_a_comment_by_tag = evidence.says(words.COMMENT, "tag", "button")
    return evidence.says(_CREATES, "caption", "heading") or (has_a_title and is_a_comment_by_tag)


def _only_searches(form: Form, evidence: Evidence) -> bool:
    if evidence.says(words.WRITES, "caption") or not evidence.takes_only_criteria:
        return False
    says = evidence.says
    if says(words.SEARCH, "caption"):
        return True
    if says(words.COMMANDS, "caption", "heading"):  # A database's console has a "query" too.
        return False
    # Among other fields, "How did you find us?" is no sign.
    places = ["button", "tag", "action"] + (["fields"] if len(form.fields) == 1 else [])
    signs = sum(says(words.SEARCH, place) for place in places)
    if form.may_post or says(words.SENDS, "caption"):
        return signs + (evidence.has_query and not says(words.SENDS, "caption")) >= 2
    return (
        form.is_plainly_a_search
        or signs > 0
        or says(words.FILTER, "button", "tag", "heading")
        or says(_FILTER_NAME, "tag")
    )
