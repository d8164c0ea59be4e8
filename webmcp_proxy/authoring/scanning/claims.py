"""Which of a form's words hold on every page that its rule applies to."""

import re
from collections.abc import Iterator

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.scanning.grouping import Group
from webmcp_proxy.authoring.scanning.proving import Proof
from webmcp_proxy.authoring.scanning.purposes import ABOUT_THE_PAGE
from webmcp_proxy.authoring.scanning.scopes import Scope
from webmcp_proxy.authoring.scanning.wording import Coverage, FormWords, lasting
from webmcp_proxy.config.globs import path_of
from webmcp_proxy.words import plain

_SHORTEST_NAME = 4  # Characters. A shorter one occurs in other words by chance.


def words_true_of(forms: Group, scope: Scope, selector: str, proof: Proof | None) -> FormWords:
    first, said = forms[0], FormWords.by_all([form.wording for form in forms])
    if proof and (said.button or not first.wording.button):
        said = said._replace(button=lasting(proof.button))
    elif not proof and sum(bool(button.text) for button in first.buttons) > 1:
        said = said._replace(button="")  # Only the script knows which of them it would press.
    if first.is_about_the_page and not said.place:
        said = said._replace(place=_shared_folder(forms))
    is_for_unseen_pages = first.purpose in ABOUT_THE_PAGE or (first.target and not scope.is_exact)
    # Words that pages with different titles share are about none of them.
    if not is_for_unseen_pages or len({form.page_title for form in forms}) > 1:
        return said
    subjects = [name for name in _subjects(forms, scope) if len(name) >= _SHORTEST_NAME]
    # What the selector spells out is there wherever the rule applies.
    subjects = [name for name in subjects if name not in plain(selector)]
    said = said._replace(heading=_before_title(said.heading, first.page_title))
    said = FormWords(
        *("" if any(name in plain(text) for name in subjects) else text for text in said)
    )
    has_a_number = any(map(str.isdigit, said.heading))
    if has_a_number or (first.purpose == "order" and len(forms) == 1):
        return said._replace(heading="")
    return said


def _shared_folder(forms: Group) -> str:
    """The folder says what its pages are: "topic", of /forums/topic/ferns and its like."""
    folders = {path_of(form.target).rstrip("/").split("/")[-2:][0] for form in forms if form.target}
    return folders.pop() if len(folders) == 1 else ""


def _before_title(heading: str, title: str) -> str:
    """Of "Reply to: Brown tips" on the page "Brown tips", only "Reply" holds for other pages."""
    start, found, _ = heading.partition(title) if title else (heading, "", "")
    return (
        re.sub(r"(?i)(\s+(to|in|on|for|about|of))?\W*$", "", start) if found and start else heading
    )


def _subjects(forms: Group, scope: Scope) -> Iterator[str]:
    """The names of the one product, topic or project on whose page the form was seen."""
    first = forms[0]
    ends_in_a_subject = not scope.paths or any(glob.endswith("*") for glob in scope.paths)
    if ends_in_a_subject or scope.query:
        yield plain(first.page_title)
    paths = {path_of(form.target) for form in forms if form.target}
    if len(paths) == 1 and (scope.paths or first.is_about_the_page):
        kept = {part for glob in scope.paths for part in glob.split("/")}
        parts = paths.pop().strip("/").split("/")
        yield from (plain(part) for part in (parts if kept else parts[-1:]) if part not in kept)


def search_coverage(forms: Group, page_count: int, is_lesser: bool) -> Coverage:
    """What a search covers. It `is_lesser` if a wider one is on each of its pages."""
    if is_lesser:
        return "page"
    pages = {form.page_number for form in forms}
    has_its_own_page = words.SEARCH.search(plain(forms[0].wording.place))
    is_widespread = 0 in pages or 2 * len(pages) >= page_count or not forms[0].target
    if has_its_own_page and forms[0].wording.section and not is_widespread:
        return "section"
    if is_widespread or has_its_own_page:
        places = {(form.language, form.action) for form in forms}
        return "section" if len(places) > len({form.language for form in forms}) else "site"
    return "list"
