"""The `paths` and `query` of a rule: where it applies."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote

from webmcp_proxy.config.globs import PathSet, path_of, query_matches

A_SERIES = 3  # So many pages in one folder with one form are pages of one template.

_PASSING = re.compile(r"utm_|.*(sid|session|token|nonce|clid)|ref$|return|redirect|next$", re.I)
_SCRIPT = re.compile(r"/$|.*\.(php|aspx?|jsp|cgi|cfm|pl)$", re.IGNORECASE)
_VERB = re.compile(r"new|create|add|reply|compose")


class Scope(NamedTuple):
    paths: tuple[str, ...] = ()
    query: tuple[tuple[str, str], ...] = ()

    @property
    def keys(self) -> dict[str, Any]:
        return {"paths": list(self.paths), "query": dict(self.query)}

    @property
    def is_exact(self) -> bool:
        globs = [*self.paths, *dict(self.query).values()]
        return bool(self.paths) and not any("*" in glob for glob in globs)

    def covered(self, targets: Iterable[str | None]) -> frozenset[int]:
        """The positions of the targets that it applies to. A saved page, None, meets every rule."""
        paths, query = PathSet(self.paths or ["*"]), dict(self.query)
        return frozenset(
            number
            for number, target in enumerate(targets)
            if target is None or (path_of(target) in paths and query_matches(query, target))
        )


def exact_scope(targets: Collection[str], others: Collection[str]) -> Scope:
    """For a form that is at `targets` and not at `others`, both raw request targets."""
    paths = {path_of(target) for target in targets}
    # One script may serve a whole site, as /index.php does.
    depends_on_query = any(map(_SCRIPT.match, paths)) or not paths.isdisjoint(map(path_of, others))
    query = _shared_query(targets) if depends_on_query else ()
    return Scope(tuple(sorted(map(_spelled, paths))), query)


def wide_scope(targets: Collection[str], others: Collection[str], a_series: float) -> Scope:
    """The same, and for pages like them. A folder with `a_series` of them is taken whole."""
    paths = {path_of(target) for target in targets}
    folders = Counter(map(_folder, paths))
    globs = {_widened(path, folders[_folder(path)] >= a_series) for path in paths}
    # A glob that another one covers would only be noise.
    starred = sorted(glob for glob in globs if "*" in glob)
    for wider in starred:
        if wider in globs:
            covered = PathSet([wider])
            globs = {glob for glob in globs if glob == wider or glob not in covered}
    query = exact_scope(targets, others).query
    # In ?page_id=5 the number is the page, and in ?mode=reply&t=5 it is the page's subject.
    if a_series == 1 or not all(value.isdecimal() for _, value in query):
        query = tuple((name, "*" if value.isdecimal() else value) for name, value in query)
    return Scope(tuple(sorted(globs)), query)


def is_a_series(targets: Iterable[str]) -> bool:
    paths = {path_of(target) for target in targets}
    folders = Counter(folder for path in paths if (folder := _folder(path)))
    return max(folders.values(), default=0) >= A_SERIES or any(
        "*" in _widened(path, False) for path in paths
    )


def _folder(path: str) -> str:
    return path.rstrip("/").rpartition("/")[0]


def _widened(path: str, is_in_a_series: bool) -> str:
    """With a star for what names one product or project, so that the next has the tool too."""
    parts = _spelled(path).split("/")
    numbered = [n for n, part in enumerate(path.split("/")) if n > 1 and re.search(r"\d", part)]
    if numbered:
        rest = parts[numbered[-1] + 1 :]
        # It is a slug in /blog/2027/my-post, and part of the template in /item/7/reviews/add.
        rest = rest if any(rest) and not (is_in_a_series and "-" in "".join(rest)) else []
        return "/".join([*_without_owner(parts[: numbered[0]]), "*", *rest])
    *folders, last = _spelled(path).rstrip("/").split("/")
    if _VERB.fullmatch(last) and any(folders):
        return f"*/{folders[-1]}/{last}"  # As /issues/new is also there for each project.
    if is_in_a_series and any(folders):
        return "/".join([*folders, "*"])
    return _spelled(path)


def _without_owner(folders: list[str]) -> list[str]:
    """In /ann/nursery/issues, all but the last name stand for one user or project."""
    return ["*", folders[-1]] if len(folders) > 3 else folders


def _spelled(path: str) -> str:
    spelled = "".join(quote(c) if c in " %#,;|" or not c.isprintable() else c for c in path)
    return spelled.replace("*", "?")  # A glob has no way to spell a literal star.


def _shared_query(targets: Collection[str]) -> tuple[tuple[str, str], ...]:
    each = [dict(parse_qsl(target.partition("?")[2])) for target in targets]
    return tuple(
        (name, value if all(other[name] == value for other in each) else "*")
        for name, value in each[0].items()
        if all(name in other for other in each) and not _PASSING.match(name)
    )
