"""The site's addresses and the local one, and turning each into the other."""

import base64
import re
from fnmatch import fnmatchcase

from webmcp_proxy.config import Origin
from webmcp_proxy.urls import hostname_of, is_loopback

# What a visitor may send back stays as it is, and so does what identifies a feed's items.
_TAG_REST = rb"""(?:[^<>"']|"[^"]*+"|'[^']*+')*+"""
_KEPT = (
    rb"<input(?![^<>]*\sformaction\b)\s%s|<(?:option|guid)\b[^<]*+"
    rb"|<textarea\b.*?(?:</textarea|</script|\Z)" % _TAG_REST  # A script may only mention one.
)
_HASHED = rb"<script\b[^>]*+>.*?(?:</script|\Z)|<style\b[^>]*+>.*?(?:</style|\Z)"
# Some templates escape every sign in an attribute.
_SHOWN_COLON, _SHOWN_SLASH = rb"(?::|&#x3A;|&#58;)", rb"(?:\\{0,7}/|&#x2F;|&#47;)"
_POLICY_SOURCE = re.compile(rb"(?<=\s)(?:https:|(?:https?://)?([\w*.:-]+)(/[^\s;,]*)?)(?![^\s;,])")
_COLON, _SLASH = rb"(?::|%3A|%253A)", rb"(?:\\{0,7}/|(?:%5C)?%2F|%252F|\\u002F)"


def local_name(origin: Origin) -> str:
    """A host of its own, since cookies are shared between all the ports of one."""
    authority = origin.fixed_host or origin.authority
    host, port = hostname_of(f"//{authority}"), re.search(r":(\d+)$", authority)
    words = ["site"] if is_loopback(host) else re.findall(r"[a-z0-9]+", host.removeprefix("www."))
    name = "-".join(words)[:56].strip("-")
    return f"{name}-{port[1]}.localhost" if port else f"{name}.localhost"


class AddressMap:
    def __init__(self, origin: Origin, port: int) -> None:
        self.name = local_name(origin)
        self.local_host = self.name if port == 80 else f"{self.name}:{port}"
        self.site_host = origin.fixed_host or origin.authority
        self.site_scheme = origin.scheme
        hosts = origin.names
        own = "|".join(map(re.escape, sorted(hosts, key=len, reverse=True))).encode()
        site = (
            rb"(?:(?P<scheme>https?|wss?)%(:)s|(?<![\w:/])(?<!&#x3A;))(?P<slashes>%(/)s{2})"
            rb"(?:%(own)s)(?::80|:443)?(?![\w@-]|(?:\.|%(:)s)\w)"
            % {b":": _SHOWN_COLON, b"/": _SHOWN_SLASH, b"own": own.replace(b":", _SHOWN_COLON)}
        )
        flags = re.IGNORECASE | re.DOTALL
        self._site = re.compile(site, flags)
        self._site_in_markup = re.compile(b"%s|%s" % (_KEPT, site), flags)
        self._site_outside_code = re.compile(b"%s|%s|%s" % (_KEPT, _HASHED, site), flags)
        name = self.name.encode()
        self._local = re.compile(
            rb"(?:(?P<scheme>http|ws)(?P<join>%s%s{2}))?%s(?:(?P<colon>%s)%d)?"
            % (_COLON, _SLASH, re.escape(name), _COLON, port),
            flags,
        )
        self._traces = [name, name.decode().encode("utf-16-le")[:-1], *_in_base64(name)]

    def to_local(self, text: bytes) -> bytes:
        """Percent-encoded addresses stay: they are arguments, which the site reads again."""
        return self._site.sub(self._as_local, text)

    def markup_to_local(self, markup: bytes, *, spare_code: bool) -> bytes:
        """`spare_code` is for a page whose policy allows inline code by its hash."""
        pattern = self._site_outside_code if spare_code else self._site_in_markup
        return pattern.sub(self._as_local, markup)

    def policy_to_local(self, policy: bytes) -> bytes:
        """A Content-Security-Policy that allows the local address wherever it allowed the site."""

        def widened(source: re.Match[bytes]) -> bytes:
            host = (source[1] or b"*").decode().lower()
            if source[0] == b"*" or not fnmatchcase(self.site_host, host):
                return source[0]
            return b"%s %s%s" % (source[0], self.local_host.encode(), source[2] or b"")

        return _POLICY_SOURCE.sub(widened, self.to_local(policy))

    def to_site(self, text: bytes) -> bytes:
        return self._local.sub(self._as_site, text)

    def is_in(self, data: bytes) -> bool:
        """Whether the local name is there, perhaps in a spelling that `to_site` cannot mend."""
        return any(trace in data for trace in self._traces)

    def _as_local(self, found: re.Match[bytes]) -> bytes:
        if not found["slashes"]:
            return found[0]
        scheme = (found["scheme"] or b"").lower().removesuffix(b"s")
        return (scheme and scheme + b":") + found["slashes"] + self.local_host.encode()

    def _as_site(self, found: re.Match[bytes]) -> bytes:
        host = self.site_host.encode()
        host = (
            host.replace(b":", found["colon"]) if found["colon"] else re.sub(rb":\d+$", b"", host)
        )
        if not found["scheme"]:
            return host
        return found["scheme"] + b"s" * (self.site_scheme == "https") + found["join"] + host


def _in_base64(name: bytes) -> list[bytes]:
    """The part of its encoding that does not depend on its neighbours, at each alignment."""
    return [base64.b64encode(name[skip:][: (len(name) - skip) // 3 * 3]) for skip in range(3)]
