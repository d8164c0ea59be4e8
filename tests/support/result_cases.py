import tomllib
from pathlib import Path

import pytest

ORIGIN, TARGET = "http://site.test", "/shop/find?q=fern&page=2"


def result_cases():
    """Parameters: a [[forms.results]] table, a page, and the answer or None."""
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    text = text.replace("{long}", "😀" * 400).replace("{cut}", "😀" * 299 + "…")
    return pytest.mark.parametrize(
        ("result", "page", "answer"),
        [
            pytest.param(
                {"outcome": "success", **case["result"]},
                "<!doctype html><meta charset=utf-8>" + case["page"] * case.get("repeat", 1),
                {"tool": "t", "outcome": "success", **case["answer"]} if "answer" in case else None,
                id=case["id"],
            )
            for case in tomllib.loads(text)["case"]
        ],
    )
