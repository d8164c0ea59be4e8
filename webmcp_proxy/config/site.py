"""The tables that say what the site is, and which of our routes it has."""

from pydantic import Field, field_validator

from webmcp_proxy.config.values import Flag, Route, Table


class Features(Table):
    """Switches."""

    inject_html: Flag = Field(True, description="Rewrite pages at all.")
    subresource_integrity: Flag = Field(True, description="Give the script tag its hash.")


class Paths(Table):
    """Where our own routes live."""

    namespace: Route = Field("/_webmcp", description="Nothing under this reaches the origin.")

    @field_validator("namespace")
    @classmethod
    def _has_no_final_slash(cls, path: str) -> str:
        if path.endswith("/"):
            raise ValueError('must not end in "/"')
        return path
