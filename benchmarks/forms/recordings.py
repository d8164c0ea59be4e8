"""Keeping what the script recorded of each call, for tests/script/recordings.test.ts."""

import json
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserContext

from benchmarks.forms.trial import Case, Form

Recording = dict[str, Any]

FILE = Path(__file__).parents[2] / "tests/script/recordings.jsonl"
# The other sites' pages are in other people's words, which do not belong in this project.
OUR_SITES = ("django", "turbo", "next", "react")
_LISTEN = """
sessionStorage.setItem("webmcp:debug", "");
document.addEventListener("webmcp:call", ({detail}) => {
    if (detail.recording) keepRecording(JSON.stringify(detail.recording));
});"""


class Recorder:
    def __init__(self) -> None:
        self._calls: list[dict[str, Any]] = []

    def listen(self, context: BrowserContext) -> list[Recording]:
        """The list gains a recording for each press that is judged."""
        recordings: list[Recording] = []
        context.expose_function("keepRecording", lambda text: recordings.append(json.loads(text)))
        context.add_init_script(_LISTEN)
        return recordings

    def keep(self, form: Form, case: Case, recordings: list[Recording], is_stored: bool) -> None:
        if form.site not in OUR_SITES:
            return
        for number, recording in enumerate(recordings, 1):
            truth = "step" if number < len(recordings) else _truth(form, case, is_stored)
            name = f"{form.title}, {case}"
            self._calls.append(
                {"name": name, "truth": truth, "recording": _to_keep(recording, case)}
            )

    def save(self) -> None:
        """Calls that were recorded alike are saved once."""
        distinct = {json.dumps([it["truth"], it["recording"]]): it for it in self._calls}
        lines = (json.dumps(call, ensure_ascii=False) + "\n" for call in distinct.values())
        FILE.write_text("".join(lines), "utf-8")


def _truth(form: Form, case: Case, is_stored: bool) -> str:
    if form.first_hit:
        return {"good": "hits", "refused": "no hits", "failing": "search failed"}[case]
    if is_stored:
        return "stored"
    return "failed" if case == "failing" else "refused"


def _to_keep(recording: Recording, case: Case) -> Recording:
    # The script reads a flag that is off as absent.
    lines = [{key: value for key, value in line.items() if value} for line in recording["lines"]]
    if case == "failing":  # An error page is in its framework's words.
        lines = [line | {"text": "(a line of the error page)"} for line in lines]
    return recording | {"lines": lines}
