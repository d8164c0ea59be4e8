import tomllib
from pathlib import Path

import pytest


def judgement_cases(subject):
    """Parameters: a page whose element #it is judged, and the verdict."""
    cases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[subject]
    return pytest.mark.parametrize(
        ("page", "verdict"),
        [("<!doctype html><body>" + case["page"], case["verdict"]) for case in cases],
        ids=[case["page"] for case in cases],
    )
