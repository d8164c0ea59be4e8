import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MAKERS = ("Finding", "Unstampable", "report", "_report", "result_finding")


def first_text(nodes):
    return nodes[0].value if nodes and isinstance(nodes[0], ast.Constant) else None


def codes_in(file):
    """A code comes first in a call that makes a finding, or in a tuple on its way to one."""
    source = file.read_text(encoding="utf-8")
    deals_in_findings = re.search(r"import .*(Finding|Severity|FormChecks)", source)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in MAKERS:
            yield first_text(node.args)
        elif isinstance(node, ast.Tuple) and deals_in_findings:
            yield from re.findall(r"^[a-z]+(?:-[a-z]+)+$", str(first_text(node.elts)))


def test_each_code_has_an_entry_and_each_entry_a_code():
    in_source = {code for file in (ROOT / "webmcp_proxy").rglob("*.py") for code in codes_in(file)}
    page = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    assert in_source - {None} == set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE))
