"""Chrome's origin-trial tokens. Their signature is the browser's to check."""

import base64
import time
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from webmcp_proxy.config.serving import OriginUrl
from webmcp_proxy.config.values import Table

_VERSIONS = (b"\x02", b"\x03")
_LENGTH_AT, _PAYLOAD_AT = 65, 69  # A token starts with a version byte and a 64-byte signature.
_YEAR_9999 = 253_370_764_800


class Trial(BaseModel):
    """The payload of an origin-trial token."""

    model_config = ConfigDict(frozen=True, strict=True, defer_build=True)

    origin: OriginUrl
    feature: str
    expiry: int = Field(ge=0, le=_YEAR_9999)
    covers_subdomains: bool = Field(False, alias="isSubdomain")
    is_third_party: bool = Field(False, alias="isThirdParty")

    @property
    def expires_at(self) -> datetime:
        return datetime.fromtimestamp(self.expiry, UTC)

    @property
    def is_expired(self) -> bool:
        return self.expiry <= time.time()

    def covers(self, origin: str) -> bool:
        has_same_scheme = origin.partition(":")[0] == self.origin.partition(":")[0]
        is_subdomain = has_same_scheme and origin.endswith("." + self.origin.partition("://")[2])
        return origin == self.origin or (self.covers_subdomains and is_subdomain)


def read_token(token: str) -> Trial:
    try:
        data = base64.b64decode(token, validate=True)
        payload, length = data[_PAYLOAD_AT:], int.from_bytes(data[_LENGTH_AT:_PAYLOAD_AT])
        if data.startswith(_VERSIONS) and len(payload) == length:
            return Trial.model_validate_json(payload)
    except ValueError:
        pass
    raise ValueError("is not an origin-trial token; copy the whole of it again")


def _check_token(pasted: str) -> str:
    token = "".join(pasted.split())
    if read_token(token).is_third_party:
        raise ValueError("is a third-party token, which a browser ignores in a header")
    return token


class OriginTrial(Table):
    """Switches WebMCP on in visitors' browsers."""

    tokens: tuple[Annotated[str, AfterValidator(_check_token)], ...] = Field(
        (), description="Each is sent with pages, as an Origin-Trial header, until it expires."
    )

    @cached_property
    def trials(self) -> dict[str, Trial]:
        return {token: read_token(token) for token in self.tokens}
