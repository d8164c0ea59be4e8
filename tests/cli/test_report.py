import gzip
import json
import lzma
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import Folder
from webmcp_proxy.server.log_reading import LoggedPageView, parse_line
from webmcp_proxy.server.log_summary import summarize

TIME = "2027-03-01T09:30:00.120Z"
CALL = f"{TIME} INFO call site=shop tool=contact outcome=sent"
CALL_FIELDS = {"message": "call", "site": "shop", "tool": "contact", "outcome": "sent"}
JSON_CALL = json.dumps({"time": TIME, "level": "info", **CALL_FIELDS})
ROW = {"site": "shop", "tool": "contact", "outcome": "sent", "day": "2027-03-01"}
FOREIGN = [
    '203.0.113.7 - - [01/Mar/2027:09:30:00 +0000] "GET /?outcome=sent&stamped=a HTTP/1.1" 200 5',
    json.dumps({"time": 5, **CALL_FIELDS}),
    json.dumps({"time": TIME, **CALL_FIELDS, "outcome": ["sent"]}),
    json.dumps({"time": TIME, "stamped": 7, "missed": {"a": 1}}),
    '["outcome"]',
    '{"outcome":' + "[" * 5000,
    CALL[:-2],
    "x" * 600_000 + " outcome",
]


@pytest.fixture
def here(tmp_path):
    return Folder(tmp_path)


def view(second, path, notes, method="GET", status=200):
    time = f"2027-03-01T09:{second // 60:02}:{second % 60:02}.000Z"
    return f"{time} 203.0.113.7 {method} {path} {status} 5B 1.0ms {notes} site=shop id=1\n"


@pytest.mark.parametrize("line", [CALL, JSON_CALL])
@pytest.mark.parametrize(
    "saved",
    [
        lambda line: line.encode(),
        lambda line: gzip.compress(b"another member\n") + gzip.compress(line.encode()),
        lambda line: f"{line}\r\n".encode("utf-16"),
        lambda line: f"{line}\r\n".encode("utf-8-sig"),
        lambda line: b"\0" * 5000 + line.encode(),  # Left by logrotate's copytruncate.
        lambda line: b"\xff\xfd not UTF-8\n" + line.encode(),
        lambda line: f"Mar 01 09:30:00 web webmcp-proxy[7]: {line}\n".encode(),
        lambda line: f"proxy-1  | {line}\n".encode(),
        lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr"}).encode(),
        lambda line: json.dumps({"_PID": "7", "MESSAGE": line}).encode(),
        lambda line: "\n".join([*FOREIGN, line, *FOREIGN]).encode(),
    ],
)
def test_a_line_is_found_however_the_log_was_kept(here, line, saved):
    expected = {"calls": [ROW | {"calls": 1}], "stopped_matching": [], "never_matched": []}
    assert here.json("report", here.write("log", saved(line))) == expected
    assert json.loads(here.run("report", "-", "--json", stdin=saved(line)).stdout) == expected


def test_the_table(here):
    lines = [CALL, JSON_CALL, CALL.replace("sent", "error"), CALL.replace("-01T", "-02T")]
    here.write("calls", "\n".join(lines))
    here.write("pages", view(1, "/a", "stamped=x missed=y") + view(2, "/a", "missed=x,y"))
    assert here.run("report", "calls", "pages", "./calls").stdout.splitlines() == [
        "site  tool     day         error  sent",
        "shop  contact  2027-03-01      1     2",
        "shop  contact  2027-03-02      0     1",
        "",
        "Rules that stopped matching:",
        "site  rule  last match                misses since  page",
        "shop  x     2027-03-01T09:00:01.000Z             1  /a",
        "",
        "Rules that matched no page (expected, if JavaScript builds the form):",
        "site  rule  misses",
        "shop  y          2",
    ]


def test_a_name_cannot_steer_the_terminal(here):
    assert "\x1b" not in here.run("report", "-", stdin=CALL.replace("shop", "\x1b]0;x")).stdout


def test_a_gzip_file_that_was_cut_short_counts_as_far_as_it_goes(here):
    result = here.run(
        "report", here.write("log.gz", gzip.compress(f"{CALL}\n".encode() * 5000)[:-4]), "--json"
    )
    assert (result.exit_code, "log.gz: counted only" in result.stderr) == (1, True)
    assert json.loads(result.stdout)["calls"][0]["calls"] > 4000


@pytest.mark.parametrize(
    ("views", "has_stopped"),
    [
        (["/a stamped=t", "/a missed=t"], True),
        (["/a stamped=t", "/a missed=t", "/b stamped=t"], False),
        (["/a stamped=t", "/b missed=t"], False),
        (["/a stamped=t", "/a missed=t POST"], False),
        (["/a stamped=t", "/a missed=t GET 404"], False),
        (["/cart stamped=t", "/cart missed=t"] * 2, False),
        (["/a stamped=t", *(f"/{n} missed=t" for n in range(10))], True),
        (["/b missed=t"] * 50 + ["/a stamped=t"] + ["/b missed=t"] * 100, False),
    ],
)
def test_whether_a_rule_has_stopped_whatever_the_order_of_the_files(here, views, has_stopped):
    lines = [view(second, *words.split()) for second, words in enumerate(views)]
    here.write("old", "".join(lines[:1]))
    here.write("new", "".join(lines[1:]))
    assert bool(here.json("report", "new", "old")["stopped_matching"]) == has_stopped


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans()), max_size=24), st.data())
def test_the_order_of_the_lines_does_not_count(views, data):
    entries = [
        LoggedPageView(
            f"2027-03-01T{hour:02}:00:00.000Z", "", path, ["t"] * found, ["t"] * (not found)
        )
        for hour, (path, found) in enumerate(views)
    ]
    assert summarize(data.draw(st.permutations(entries))) == summarize(entries)


def test_a_file_in_another_form_is_not_taken_for_a_quiet_log(here):
    reformatted = json.dumps([json.loads(JSON_CALL)], indent=2)
    assert "the lines of `serve`?" in here.run("report", "-", stdin=reformatted).stderr
    assert not here.run("report", "-", stdin=view(1, "/a", "stamped=x")).stderr


@given(st.lists(st.one_of(st.sampled_from([CALL, JSON_CALL]), st.text('{}":, =outcme' + TIME))))
def test_other_text_changes_no_count(lines):
    counted = summarize(filter(None, map(parse_line, lines)))["calls"]
    known = Counter(lines)
    assert sum(row["calls"] for row in counted) == known[CALL] + known[JSON_CALL]


def test_another_compression_is_not_taken_for_an_empty_log(here):
    result = here.run("report", here.write("log.xz", lzma.compress(CALL.encode())))
    assert (result.exit_code, "not with gzip" in result.stderr) == (1, True)


def test_filled_forms_are_set_against_those_that_went_through(here):
    outcomes = ["waiting"] * 4 + ["error", "sent", "repeated"]
    lines = [CALL.replace("sent", outcome) for outcome in outcomes]
    lines += [CALL.replace("-01T", "-02T"), CALL.replace("contact", "search")]
    here.write("calls", "\n".join(lines))
    told = here.run("report", "calls").stdout.splitlines()
    assert told[0].split()[3:] == ["waiting", "error", "sent", "repeated"]
    assert told[-2:] == [
        "site  tool     filled  went through",
        "shop  contact       4             2",
    ]
