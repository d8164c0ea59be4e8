"""Adding our part to the origin's own file. Each function gives None for a file it cannot read."""

import json
from typing import Any

from webmcp_proxy.discovery.catalogs import Json
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.json_data import read_json
from webmcp_proxy.fetch.replies import Reply

Markers = tuple[str, str]
MARKDOWN_MARKERS = ("<!-- cf-webmcp:begin -->", "<!-- cf-webmcp:end -->")
ROBOTS_MARKERS = ("# cf-webmcp:begin", "# cf-webmcp:end")


def region(block: str, markers: Markers) -> str:
    return f"{markers[0]}\n{block}\n{markers[1]}"


def spliced(text: str, block: str, markers: Markers) -> str:
    end = text.find(markers[1])
    # Take the nearest marker, so that a stray one further up deletes none of the publisher's text.
    begin = text.rfind(markers[0], 0, max(end, 0))
    if begin >= 0:
        return text[:begin] + region(block, markers) + text[end + len(markers[1]) :]
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}{region(block, markers)}\n"


def merge_text(
    theirs: Reply, *, block: str, markers: Markers, types: tuple[str, ...], title: str
) -> bytes | None:
    """If the publisher's file is empty, `title` is put at its top."""
    if theirs.media_type not in ("", *types):
        return None
    try:
        text = theirs.text
    except UnicodeError:
        if markers != ROBOTS_MARKERS:
            return None
        text = theirs.body.decode(errors="surrogateescape")  # Crawlers ignore its charset.
    if title and spliced(text, "", markers).strip() == region("", markers):
        text = title
    return spliced(text, block, markers).encode(errors="surrogateescape")


def merge_api_catalog(theirs: Reply, *, ours: Json) -> bytes | None:
    if theirs.media_type not in ("", "application/json", "application/linkset+json"):
        return None
    if (catalog := _catalog(theirs, "linkset", "anchor")) is None:
        return None
    [entry] = ours["linkset"]
    [link] = entry["webmcp"]
    same = next((e for e in catalog["linkset"] if e["anchor"] == entry["anchor"]), None)
    if same is None:
        catalog["linkset"].append(entry)
    elif not isinstance(links := same.setdefault("webmcp", []), list):
        return None
    elif not any(isinstance(other, dict) and other.get("href") == link["href"] for other in links):
        links.append(link)
    return _compact(catalog)


def merge_ai_catalog(theirs: Reply, *, ours: Json) -> bytes | None:
    kind = theirs.media_type
    if kind and not (kind.startswith("application/") and kind.endswith(("/json", "+json"))):
        return None
    if (catalog := _catalog(theirs, "entries", "identifier")) is None:
        return None
    for entry in ours["entries"]:
        if not any(
            e.get(key) == entry[key] for e in catalog["entries"] for key in ("identifier", "url")
        ):
            catalog["entries"].append(entry)
    return _compact(catalog)


def _catalog(reply: Reply, list_key: str, name_key: str) -> Any:
    try:
        catalog = read_json(reply.body, reply.content_type)
    except ToolError:
        return None
    entries = catalog.get(list_key) if isinstance(catalog, dict) else None
    is_sound = isinstance(entries, list) and all(
        isinstance(entry, dict) and isinstance(entry.get(name_key), str) for entry in entries
    )
    return catalog if is_sound else None


def _compact(catalog: Json) -> bytes:
    text = json.dumps(catalog, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")
