"""The site's addresses and the local one, and turning each into the other."""

import base64
import hashlib
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from webmcp_proxy.config import Origin
from webmcp_proxy.urls import hostname_of, is_loopback

_TAG_REST = rb"""(?:[^<>"']|"[^"]*+"|'[^']*+')*+"""
# What a visitor may send back stays as it is, and so does what identifies a feed's items.
# A textarea also ends at </script, since a script may only mention one.
_KEPT = (
    rb"input(?![^<>]*\sformaction\b)\s%s|(?:option|guid)\b[^<]*+"
    rb"|textarea\b.*?(?:</textarea|</script|\Z)" % _TAG_REST
)
_HASHED = rb"script\b.*?(?:</script|\Z)|style\b.*?(?:</style|\Z)"
_FLAGS = re.IGNORECASE | re.DOTALL
_KEPT_MARKUP = re.compile(b"(<(?:%s))" % _KEPT, _FLAGS)
_KEPT_WITH_CODE = re.compile(b"(<(?:%s|%s))" % (_KEPT, _HASHED), _FLAGS)
# Some templates escape every sign in an attribute.
_SHOWN_COLON, _SHOWN_SLASH = rb"(?::|&#x3A;|&#58;)", rb"(?:\\{0,7}/|&#x2F;|&#47;)"
_POLICY_SOURCE = re.compile(rb"(?<=\s)(?:https:|(?:https?://)?([\w*.:-]+)(/[^\s;,]*)?)(?![^\s;,])")
_COLON, _SLASH = rb"(?::|%3A|%253A)", rb"(?:\\{0,7}/|(?:%5C)?%2F|%252F|\\u002F)"
_REACH = 64  # No spelling of an address has this many bytes before or after its host's name.

Pattern = re.Pattern[bytes]


def local_name(origin: Origin) -> str:
    """Each site gets its own host name, since all the ports of one host share their cookies."""
    authority = origin.fixed_host or origin.authority
    host, port = hostname_of(f"//{authority}"), re.search(r":(\d+)$", authority)
    host = "site" if is_loopback(host) else host.removeprefix("www.")
    name = "-".join(re.findall(r"[a-z0-9]+", host))[:48].strip("-")
    if name.replace("-", ".") != host:  # my-shop.com must not get the cookies of my.shop.com.
        name += "-" + hashlib.sha256(host.encode()).hexdigest()[:8]
    return f"{name}-{port[1]}.localhost" if port else f"{name}.localhost"


class AddressMap:
    def __init__(self, origin: Origin, port: int) -> None:
        self.name = local_name(origin)
        self.local_host = self.name if port == 80 else f"{self.name}:{port}"
        self.site_host = origin.fixed_host or origin.authority
        self.site_scheme = origin.scheme
        hosts = origin.names
        own = "|".join(map(re.escape, sorted(hosts, key=len, reverse=True))).encode()
        self._site = re.compile(
            rb"(?:(?P<scheme>https?|wss?)%(:)s|(?<![\w:/])(?<!&#x3A;))(?P<slashes>%(/)s{2})"
            rb"(?:%(own)s)(?::80|:443)?(?![\w@-]|(?:\.|%(:)s)\w)"
            % {b":": _SHOWN_COLON, b"/": _SHOWN_SLASH, b"own": own.replace(b":", _SHOWN_COLON)},
            _FLAGS,
        )
        self._site_words = re.compile(b"|".join(re.escape(h.split(":")[0].encode()) for h in hosts))
        name = self.name.encode()
        self._local = re.compile(
            rb"(?:(?P<scheme>http|ws)(?P<join>%s%s{2}))?%s(?:(?P<colon>%s)%d)?"
            % (_COLON, _SLASH, re.escape(name), _COLON, port),
            _FLAGS,
        )
        self._local_word = re.compile(re.escape(name))
        self._traces = [name, name.decode().encode("utf-16-le")[:-1], *_in_base64(name)]

    def to_local(self, text: bytes) -> bytes:
        """Percent-encoded addresses stay: they are arguments, which the site reads again."""
        return _replaced(text, self._site_words, self._site, self._as_local)

    def markup_to_local(self, markup: bytes, *, spare_code: bool) -> bytes:
        """`spare_code` is for a page whose policy allows inline code by its hash."""
        parts = (_KEPT_WITH_CODE if spare_code else _KEPT_MARKUP).split(markup)
        parts[::2] = map(self.to_local, parts[::2])
        return b"".join(parts)

    def policy_to_local(self, policy: bytes) -> bytes:
        """A Content-Security-Policy that allows the local address wherever it allowed the site."""

        def widened(source: re.Match[bytes]) -> bytes:
            host = (source[1] or b"*").decode().lower()
            if source[0] == b"*" or not fnmatchcase(self.site_host, host):
                return source[0]
            return b"%s %s%s" % (source[0], self.local_host.encode(), source[2] or b"")

        return _POLICY_SOURCE.sub(widened, self.to_local(policy))

    def to_site(self, text: bytes) -> bytes:
        return _replaced(text, self._local_word, self._local, self._as_site)

    def is_in(self, data: bytes) -> bool:
        """True if the data holds the local name, even in a spelling that `to_site` cannot mend."""
        return any(trace in data for trace in self._traces)

    def _as_local(self, found: re.Match[bytes]) -> bytes:
        scheme = (found["scheme"] or b"").lower().removesuffix(b"s")
        return (scheme + b":" if scheme else b"") + found["slashes"] + self.local_host.encode()

    def _as_site(self, found: re.Match[bytes]) -> bytes:
        host = self.site_host.encode()
        host = (
            host.replace(b":", found["colon"]) if found["colon"] else re.sub(rb":\d+$", b"", host)
        )
        if not found["scheme"]:
            return host
        scheme = found["scheme"] + b"s" if self.site_scheme == "https" else found["scheme"]
        return scheme + found["join"] + host


def _replaced(
    text: bytes, word: Pattern, pattern: Pattern, replace: Callable[[re.Match[bytes]], bytes]
) -> bytes:
    """Does what `pattern.sub` does, but looks only near `word`, which is far quicker to find."""
    pieces, done = list[bytes](), 0
    for near in word.finditer(text.lower()):
        start, end = near.span()
        for found in pattern.finditer(text, max(start - _REACH, done), end + _REACH):
            if found.start() <= start:
                pieces += text[done : found.start()], replace(found)
                done = found.end()
    return b"".join([*pieces, text[done:]])


def _in_base64(name: bytes) -> list[bytes]:
    """The name in base64 at each alignment, without the ends that depend on the bytes around it."""
    return [base64.b64encode(name[skip:][: (len(name) - skip) // 3 * 3]) for skip in range(3)]
