RULE = '[[forms]]\nname = "search"\ndescription = "Search."\nselector = "form"\n'


def test_a_valid_config_is_checked_without_a_request(folder, origin):
    folder.write("webmcp.toml", f'[origin]\nbase_url = "{origin.url}"\n{RULE}')
    result = folder.run("check")
    assert result.exit_code == 0
    assert "webmcp.toml is valid: 1 rule(s)" in result.stdout
    assert not origin.requests


def test_every_problem_is_listed_with_its_line(folder):
    folder.write("site.toml", RULE.replace('"form"', '"form["') + "autosumbit = true\n")
    result = folder.run("check", "-c", "site.toml")
    assert (result.exit_code, result.stdout) == (2, "")
    selector, key = result.stderr.splitlines()
    assert selector.startswith("site.toml:4: forms[0].selector")
    assert key.startswith("site.toml:5:")
    assert 'did you mean "autosubmit"' in key


def test_a_missing_config_is_status_2(folder):
    result = folder.run("check")
    assert result.exit_code == 2
    assert result.stderr.startswith("webmcp.toml: cannot be read")
