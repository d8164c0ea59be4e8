"""The page around the inspector, where a change is shown and saved.

The cards must share the site's origin to read its page, so the site's scripts can do all that the
cards can. This page has an origin of its own, and nothing else may save. Its host lies under the
site's, so that the browser still sends the site's cookies in the frame.
"""

from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from webmcp_proxy.authoring.inspector.config_change import ConfigChange, Keys
from webmcp_proxy.authoring.inspector.config_files import NotSaved
from webmcp_proxy.authoring.inspector.saving import Saver
from webmcp_proxy.findings import printable


class _Order(BaseModel):
    change: ConfigChange | None = None
    digest: str = ""  # This names the draft that the publisher saw and confirmed.


def shell_host(site_host: str) -> str:
    return f"inspector.{site_host}"


async def answer_the_shell(request: Request, route: str, saver: Saver) -> Response:
    if request.headers.get("origin") != f"http://{request.headers['host']}":
        return JSONResponse({"error": "Only the inspector's own page may save."}, 403)
    try:
        order = _Order.model_validate_json(await request.body())
        answer = await run_in_threadpool(_carry_out, route, order, saver)
    except ValidationError:
        return JSONResponse({"error": "The inspector did not understand this."}, 400)
    except NotSaved as error:
        answer = {"error": str(error)}
    return JSONResponse(answer | {"undoable": saver.saved[-1][0] if saver.saved else ""})


def _carry_out(route: str, order: _Order, saver: Saver) -> dict[str, Any]:
    if route == "/undo":
        saver.undo()
    elif route == "/save" and order.change:
        draft, summary = saver.draft(order.change), _summary(order.change)
        if draft.digest != order.digest:
            file, is_new = saver.name_of(draft), draft.content is None
            return {
                "summary": summary,
                "file": file,
                "isNew": is_new,
                "diff": draft.diff,
                "digest": draft.digest,
            }
        saver.save(draft, summary)
    return {}


def _summary(change: ConfigChange) -> str:
    """The summary is made here, since the site's scripts could have asked for the change."""
    if change.table not in ("forms", "tools"):
        return "Change a setting"
    keys = change.after or change.before or {}
    name = printable(str(keys.get("name") or keys.get("preset")))[:64]
    tool, before, after = f"the tool “{name}”", change.before, change.after
    if before is None or after is None:
        return f"{'Add' if before is None else 'Remove'} {tool}"
    changed = {key for key in before | after if before.get(key) != after.get(key)}
    learned = [each for each in _tables(after, "results") if each not in _tables(before, "results")]
    if changed == {"results"} and len(learned) == 1:
        outcome = "refusal" if learned[0].get("outcome") == "error" else "success"
        return f"Teach {tool} a {outcome}"
    if _only_describes(_tables(before, "params"), _tables(after, "params")):
        changed -= {"params"}
    return f"{'Reword' if changed <= {'name', 'description'} else 'Change'} {tool}"


def _tables(rule: Keys, key: str) -> list[Keys]:
    found = rule.get(key)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _only_describes(before: list[Keys], after: list[Keys]) -> bool:
    """True if the params keep all but their descriptions, and each new one brings a description."""
    old, new = ([each | {"description": ""} for each in params] for params in (before, after))
    return new[: len(old)] == old and all("description" in each for each in after[len(old) :])
