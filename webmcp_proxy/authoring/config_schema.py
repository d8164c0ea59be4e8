"""The JSON Schema of webmcp.toml, made from the models. Run this module to renew the file."""

import json
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from webmcp_proxy.config import Config

SCHEMA_FILE = Path(__file__).parents[1] / "webmcp.schema.json"


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and a title that repeats a key's name only hides its description."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        return {key: value for key, value in generated.items() if value is not None}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def config_schema() -> str:
    schema = Config.model_json_schema(schema_generator=_ForToml)
    heading = {"$schema": _ForToml.schema_dialect, "title": "webmcp.toml"}
    return json.dumps({**heading, **schema, **heading}, indent=2) + "\n"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(config_schema(), encoding="utf-8", newline="\n")
