"""The words of a tool that its card lets the publisher change."""

from typing import NamedTuple

from webmcp_proxy.authoring.browser.explanation import ExplainedField, Explanation
from webmcp_proxy.authoring.inspector.config_change import Keys
from webmcp_proxy.config import FormRule


class ParamWords(NamedTuple):
    name: str
    description: str
    entry: Keys  # The entry of `params` that takes a new description.


class ToolWords(NamedTuple):
    name: str
    description: str
    params: list[ParamWords]


def words_of(rule: FormRule, written: Keys, explanation: Explanation | None) -> ToolWords:
    # Outside mode auto, a first entry of its own would replace all of the preset's.
    may_describe = rule.mode == "auto" or (rule.mode != "attributes" and "params" in written)
    fields = explanation.offered if explanation and may_describe else []
    params = (_param_words(rule, field) for field in fields)
    return ToolWords(rule.name, rule.description, [each for each in params if each])


def _param_words(rule: FormRule, field: ExplainedField) -> ParamWords | None:
    if field.param is not None:
        param = rule.params[field.param]
        entry = param.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return ParamWords(field.name, param.description or field.label, entry)
    name = field.control.get("name")
    return ParamWords(field.name, field.label, {"name": name}) if name else None
