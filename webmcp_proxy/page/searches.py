"""Whether a parameter is one that sites search by. Forms are judged in the browser script."""

from webmcp_proxy.words import any_of, plain

_QUERY_NAME = any_of("query_name")


def is_query_name(name: str) -> bool:
    return bool(_QUERY_NAME.search(plain(name)))
