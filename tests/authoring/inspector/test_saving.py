"""An edit changes its own lines, loses nothing that an editor saved, and can be taken back."""

import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from webmcp_proxy.authoring.inspector.config_change import ConfigChange, edited
from webmcp_proxy.authoring.inspector.config_files import NotSaved
from webmcp_proxy.authoring.inspector.saving import Saver
from webmcp_proxy.config import load_config

SITE = "https://site.test"
FIRST = """# The shop's form.
[[forms]]
name        = "write"   # Short.
description = "Write."
selector    = "#a"
paths = ["/a"]
params = [
  { name = "x" },  # Who.
]

  # The plugin's mark.
  [[forms.results]]
  outcome = "success"
  selector = ".ok"
"""
SECOND = (
    '# Blog.\n[[forms]]\nname = "write"\npaths = ["/b"]\ndescription = "Write."\nselector = "#b"\n'
)
TEXT = f"""#:schema ./webmcp.schema.json
# By hand.

{FIRST}
# Keep this short.
[server]
drain_delay = 0

{SECOND}
# The end.
"""
A, B = tomli.loads(TEXT)["forms"]
NEW = {"name": "new", "description": "New.", "selector": "#c"}
REFUSAL = {"outcome": "error", "text": 'No "way"'}


class Files:
    def __init__(self, folder):
        self.file = folder / "webmcp.toml"
        self.saver = Saver(self.file, SITE)

    def save(self, **change):
        self.saver.save(self.saver.draft(ConfigChange(**change)), "")
        return self.file.read_text()


@pytest.fixture
def files(tmp_path):
    files = Files(tmp_path)
    files.file.write_text(TEXT)
    return files


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({"before": A, "after": A | {"name": "ask"}}, '"write"   #', '"ask"   #'),
        ({"before": B, "after": B | {"description": "We'll see."}}, '"Write."\nselector = "#b"', '"We\'ll see."\nselector = "#b"'),
        ({"before": A, "after": A | {"autosubmit": True}}, "Who.\n]\n", "Who.\n]\nautosubmit = true\n"),
        ({"before": A, "after": A | {"params": [{"name": "x"}, {"name": "y"}]}}, "Who.\n", 'Who.\n  { name = "y" },\n'),
        ({"before": A, "after": A | {"results": [*A["results"], REFUSAL]}}, '".ok"\n', '".ok"\n\n  [[forms.results]]\n  outcome = "error"\n  text = \'No "way"\'\n'),
        ({"before": B, "after": B | {"results": [REFUSAL]}}, '"#b"\n', '"#b"\nresults = [\n    { outcome = "error", text = \'No "way"\' },\n]\n'),
        ({"before": A}, FIRST + "\n", ""),
        ({"before": B}, SECOND + "\n", ""),
        ({"after": NEW, "comment": "# Seen."}, "end.\n", 'end.\n\n# Seen.\n[[forms]]\nname = "new"\ndescription = "New."\nselector = "#c"\n'),
        ({"table": "server", "after": {"drain_delay": 1}}, "delay = 0", "delay = 1"),
        ({"table": "injection", "after": {"script": False}}, "end.\n", "end.\n\n[injection]\nscript = false\n"),
        ({"table": "", "after": {"include": []}}, "hand.\n", "hand.\ninclude = []\n"),
    ],
)  # fmt: skip
def test_only_the_lines_of_the_edit_change_and_undo_restores_them(files, change, old, new):
    assert files.save(**change) == TEXT.replace(old, new)
    files.saver.undo()
    assert files.file.read_text() == TEXT


WORDS = st.text("a \"'\\\n#[]=é\x1b\x7f\u2028", max_size=6)
TABLES = st.lists(st.dictionaries(st.sampled_from(["name", "a b"]), WORDS, min_size=1), max_size=3)
KEYS = st.fixed_dictionaries(
    {}, optional={"name": WORDS, "paths": st.lists(WORDS), "params": TABLES, "results": TABLES}
)


@settings(max_examples=100)
@given(st.lists(KEYS, min_size=1, max_size=3))
def test_any_edits_read_back_and_leave_the_other_tables_alone(changes):
    text = TEXT
    for keys in changes:
        before = tomli.loads(text)["forms"][0]
        text = edited(text, ConfigChange(before=before, after=before | keys), 0)
        now = tomli.loads(text)["forms"][0]
        assert all(now.get(key, []) == value for key, value in keys.items())
    assert text.endswith(TEXT[TEXT.index("\n# Keep") :])


def test_the_first_save_creates_a_file_that_names_the_site(files):
    files.file.unlink()
    assert "+[origin]" in files.saver.draft(ConfigChange(after=NEW)).diff
    files.save(after=NEW)
    config = load_config(files.file)
    assert (config.origin.base_url, config.forms[0].name) == (SITE, "new")
    files.saver.undo()
    assert load_config(files.file).forms == ()
    with pytest.raises(NotSaved, match="nothing to undo"):
        files.saver.undo()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encoding_line_endings_mode_and_link_stay(files, encoding):
    real = files.file.rename(files.file.with_name("real.toml"))
    real.write_text(TEXT, encoding, newline="\r\n")
    real.chmod(0o640)
    files.file.symlink_to(real)
    files.saver.save(files.saver.draft(ConfigChange(before=B, after=B | {"selector": "#é"})), "")
    assert real.read_bytes() == TEXT.replace("#b", "#é").replace("\n", "\r\n").encode(encoding)
    assert (real.stat().st_mode & 0o777, files.file.is_symlink()) == (0o640, True)
    assert sorted(each.name for each in real.parent.iterdir()) == ["real.toml", "webmcp.toml"]


def test_a_file_that_cannot_be_read_or_written_is_told(tmp_path):
    (tmp_path / "webmcp.toml").mkdir()
    for folder, reason in ((tmp_path, "cannot be read"), (tmp_path / "gone", "cannot be written")):
        with pytest.raises(NotSaved, match=reason):
            Files(folder).save(after=NEW)


def test_rules_written_as_one_array(files):
    files.file.write_text('forms = [{ name = "new", description = "New.", selector = "#c" }]')
    files.save(after=B)
    files.save(before=NEW)
    assert tomli.loads(files.file.read_text()) == {"forms": [B]}


def test_an_editors_changes_outlast_a_stale_card_and_an_undo(files):
    files.file.write_text(TEXT.replace('"#b"\n', '"#b"\ntitle = "Mine"\n'))
    text = files.save(before=B, after=B | {"description": "Ours."})
    assert tomli.loads(text)["forms"] == [A, B | {"description": "Ours.", "title": "Mine"}]
    files.file.write_text(text.replace("delay = 0", "delay = 5"))
    files.saver.undo()
    expected = TEXT.replace('"#b"\n', '"#b"\ntitle = "Mine"\n').replace("delay = 0", "delay = 5")
    assert files.file.read_text() == expected


def test_an_editors_save_is_never_overwritten(files):
    draft = files.saver.draft(ConfigChange(after=NEW))
    files.file.write_text(TEXT + "# Mine.\n")
    with pytest.raises(NotSaved, match="another program"):
        files.saver.save(draft, "")
    mine = files.save(after=NEW).replace("New.", "Mine.")
    files.file.write_text(mine)
    with pytest.raises(NotSaved, match="left as they are"):
        files.saver.undo()
    assert files.file.read_text() == mine


@pytest.mark.parametrize(
    ("content", "change", "reason"),
    [
        (TEXT, {"before": B, "after": B | {"name": "no spaces"}}, "would not load"),
        (TEXT, {"before": B, "after": B}, "says this already"),
        (TEXT, {"before": NEW}, "no longer has"),
        (TEXT, {"before": B | {"description": "Old."}, "after": B | {"description": "Ours."}}, "has changed"),
        (TEXT, {"after": NEW | {"title": None}}, "cannot edit"),
        (TEXT, {"table": "schema_version", "after": {"a": [None]}}, "cannot edit"),
        (TEXT + "oops", {"after": NEW}, "First correct"),
        (TEXT + "# \xe9", {"after": NEW}, "UTF-8"),
    ],
    ids=range(8),
)  # fmt: skip
def test_what_cannot_be_saved_is_told(files, content, change, reason):
    files.file.write_text(content, "latin-1")
    with pytest.raises(NotSaved, match=reason):
        files.save(**change)
    assert files.file.read_text("latin-1") == content


@pytest.mark.parametrize("line", ['include = ["other.toml"]\n', 'inherits = "other.toml"\n'])
def test_the_file_that_holds_the_rule_is_edited(files, line):
    other = files.file.rename(files.file.with_name("other.toml"))
    files.file.write_text(line)
    assert files.save(before=B, after=B | {"name": "blog"}) == line
    assert tomli.loads(other.read_text())["forms"][1]["name"] == "blog"
    with pytest.raises(NotSaved, match="would not load"):
        files.save(before=A, after=A | {"name": "no spaces"})
    files.save(after=NEW)
    assert {rule.name for rule in load_config(files.file).forms} == {"write", "blog", "new"}


def test_removing_a_rule_does_not_bring_back_those_that_it_replaced(files):
    files.file.rename(files.file.with_name("other.toml"))
    files.file.write_text('inherits = "other.toml"\n' + ConfigChange(after=NEW).toml)
    with pytest.raises(NotSaved, match="inherited"):
        files.save(before=NEW)
