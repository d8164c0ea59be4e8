import json

import jsonschema
import pytest
from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.config_schema import config_schema
from webmcp_proxy.config import ConfigError, FormRule, parse_config
from webmcp_proxy.config.presets import PRESET_NAMES, load_preset, preset_of


def rule(preset, **own):
    return FormRule.model_validate({"preset": preset, **own})


def problems(text):
    with pytest.raises(ConfigError) as caught:
        parse_config(text)
    return [str(problem) for problem in caught.value.problems]


@pytest.mark.parametrize("mode", ["auto", "attributes", "script", "draft"])
@pytest.mark.parametrize("name", PRESET_NAMES)
def test_a_preset_alone_is_a_rule_in_every_mode(name, mode):
    assert rule(name, mode=mode).in_effect(True).mode == mode


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_only_a_search_is_sent_without_the_person(name):
    assert rule(name).autosubmit == (load_preset(name).kind == "search")


def test_the_rules_own_keys_win():
    own = rule("wordpress-search", name="find", selector="#top form", autosubmit=False)
    assert (own.name, own.selector, own.autosubmit) == ("find", "#top form", False)
    assert own.description == rule("wordpress-search").description


def test_own_lists_come_first_and_lose_no_trap():
    given = rule("gravity-forms")
    own = rule("gravity-forms", exclude=["#x"], results=[{"outcome": "pending", "paths": ["/ok"]}])
    assert own.exclude == ("#x", *given.exclude)
    assert (own.results[0].outcome, own.results[1:]) == ("pending", given.results)


def test_an_empty_list_drops_the_presets():
    assert rule("gravity-forms", results=[]).results == ()


def test_an_own_param_replaces_the_presets_for_the_same_field():
    own = rule("wordpress-search", params=[{"name": "s", "description": "Mine."}])
    assert [param.description for param in own.params] == ["Mine."]


@pytest.mark.parametrize(("mode", "count"), [("auto", 2), ("script", 1), ("draft", 1)])
def test_a_preset_never_widens_a_list_of_what_may_be_filled(mode, count):
    assert len(rule("wordpress-comments", mode=mode, params=[{"name": "url"}]).params) == count


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ('"Contact Form 7"', 'did you mean "contact-form-7"?'),
        ('"wordpress"', 'did you mean "wordpress-comments" or "wordpress-search"?'),
        ('"../forms"', "unknown preset"),
        ('""', "the presets are contact-form-7, "),
        ('["wpforms"]', "must be text in quotes"),
    ],
)
def test_a_wrong_preset_is_the_only_complaint(written, advice):
    [problem] = problems(f"[[forms]]\npreset = {written}")
    assert problem.startswith("webmcp.toml:2: forms[0].preset")
    assert advice in problem


def test_a_mistake_beside_a_preset_keeps_its_line():
    text = '[[forms]]\npreset = "wpforms"\n[[forms.results]]\noutcome = "fine"\npaths = ["/"]'
    assert problems(text)[0].startswith("webmcp.toml:4: forms[0].results[0].outcome")


def test_two_rules_cannot_both_take_a_presets_name():
    [problem] = problems('[[forms]]\npreset = "wpforms"\n[[forms]]\npreset = "wpforms"')
    assert "duplicate name" in problem


@pytest.mark.parametrize(
    ("table", "is_valid"),
    [({"preset": "wpforms"}, True), ({"preset": "other"}, False), ({"name": "a"}, False)],
)
def test_editors_know_that_a_preset_is_enough(table, is_valid):
    validator = jsonschema.Draft202012Validator(json.loads(config_schema()))
    assert validator.is_valid({"forms": [table]}) == is_valid


@pytest.mark.parametrize("form_id", ["8", "8&quot;], form, [a=&quot;"])
def test_one_form_of_a_builder_is_singled_out_by_its_id(form_id):
    form = '<form class="wpcf7-form"><input name="_wpcf7" value="{}"></form>'.format
    tree = LexborHTMLParser(form("7") + form(form_id))
    second = tree.css("form")[1]
    assert tree.css(preset_of(second).selector_for(second)) == [second]


def test_an_element_around_a_known_form_is_not_recognised():
    tree = LexborHTMLParser('<div><form class="wpcf7-form"></form></div>')
    assert preset_of(tree.css_first("div")) is None
