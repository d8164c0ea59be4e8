"""pyproject.toml names what the source imports, so that nothing arrives by luck."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
STANDARD = {*sys.stdlib_module_names, "compression", "webmcp_proxy"}
# Declared, but installed only for some versions of Python.
BY_VERSION = {"backports"}


def canonical(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_packages():
    for file in (ROOT / "webmcp_proxy").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = set(map(canonical, project["dependencies"] + extras["browser"] + extras["mcp"]))
    providers = packages_distributions()
    packages = set(imported_packages()) - STANDARD - BY_VERSION
    assert "httpx" in packages
    assert {
        p for p in packages if declared.isdisjoint(map(canonical, providers.get(p, [p])))
    } == set()
