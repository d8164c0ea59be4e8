"""Each generated value is its own line's number, so the right answer is in the parsed file."""

import tomli
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.config.lines import key_lines, line_of

NOISE = [
    "",
    "# [table] it's",
    'noise{n} = """ \\""" [ \\\n ""x"""""',
    "  # a = 1",
    'noise{n} = """\n[fake]\na = 1\n"""',
    "noise{n} = '''\n[[list]]\n]'''",
    'noise{n} = [\n  "]", # ]\n  ["[x]"],\n]',
    'noise{n} = "\u2028 # \\" ]"',
]
KEYS = [
    "k{n} = @",
    '  "k {n}"=@ # note',
    "'k.{n}' = @",
    "d{n} . e.f = @",
    "i{n} = {{ a = @, b = {{ a = @ }} }}",
    "m{n} = {{\n  a = @, # }}\n\n  b = {{\n    a = @,\n  }},\n}}",
    "c{n} = {{\n  # a = 1\n  a = @,\n  # b.c = '2'\n  b.c = @,\n}}",
    "s{n} = {{\n  noise = 'a = 1',\n  a = @,\n  data = @,\n  ta = @\n}}",
    '"\\x65{n}" = @',
    'l{n} = [\n  "@",\n\n  "@", "@",\n]',
    "t{n} = [\n  {{ a = @ }},\n  {{ a = @, b = @ }},\n  {{ b = @ }},\n]",
]
HEADERS = [
    "[t{n}x]",
    '[ "a b" . t{n} ] # [c]',
    "[[list]]",
    "[[list]]\n[[list.inner]]",
    "[[list]]\n[list.one]",
]


def numbered(value, key=()):
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if not str(name).startswith("noise"):
                yield from numbered(inner, (*key, name))
    else:
        yield key, int(value)


@given(
    st.lists(st.sampled_from(NOISE + KEYS + HEADERS), max_size=25), st.sampled_from(["\n", "\r\n"])
)
def test_every_key_is_found_on_its_line(statements, newline):
    lines = "\n".join(text.format(n=n) for n, text in enumerate(statements)).split("\n")
    text = newline.join(line.replace("@", str(number)) for number, line in enumerate(lines, 1))
    found = key_lines(text)
    for key, line in numbered(tomli.loads(text)):
        assert found[key] == line, key


def test_a_missing_key_is_put_on_its_tables_line():
    lines = key_lines("\n[[forms]]\n[[forms]]\nname = 'a'\n")
    assert line_of(("forms", 1, "selector"), lines) == 3
    assert line_of(("origin", "base_url"), lines) is None


def test_a_long_list_is_parsed_a_bounded_number_of_times(monkeypatch):
    parsed = []
    loads = tomli.loads
    monkeypatch.setattr(tomli, "loads", lambda text: parsed.append(len(text)) or loads(text))
    text = "forms = [\n" + '  { name = "a", paths = ["/a"] },\n' * 2000 + "]\n"
    assert key_lines(text)["forms", 1999, "name"] == 2001
    assert sum(parsed) < 3 * len(text)
