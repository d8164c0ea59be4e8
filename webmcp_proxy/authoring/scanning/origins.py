"""The [origin] table of a new config."""

from contextlib import suppress

import tomli_w

from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, Origin

_OTHER_HOST = "webmcp-proxy.localhost"


def origin_text(page: Page | None, known: Origin | None) -> str:
    """`page` is the first that came from a site, and `known` a config's own origin."""
    site = page.context.origin if page else known and known.base_url
    if not site:
        return '# To serve these rules, name the site:\n# [origin]\n# base_url = "https://..."\n'
    if known and known.base_url == site:
        table = known.model_dump(mode="json", exclude_unset=True)
        if known.ca_file:
            table["ca_file"] = str(known.ca_file.absolute())
        return tomli_w.dumps({"origin": table})
    text = tomli_w.dumps({"origin": {"base_url": site}})
    if site.startswith("https:") or (page and _follows_the_host(page, site)):
        return text
    # The pages were asked for under the site's own name, the default only for https.
    return text + (
        "# Remove this once the site is set to the proxy's address, or it will redirect.\n"
        'host_header = "origin"\n'
    )


def _follows_the_host(page: Page, site: str) -> bool:
    """Such a site must get the visitor's Host, or its forms are sent past the proxy."""
    from webmcp_proxy.authoring.fetching import Fetcher  # httpx is slow to import.

    if site.encode() not in page.body:
        return False
    config = Config(origin=Origin(base_url=site, host_header=_OTHER_HOST))
    with Fetcher(config) as fetcher, suppress(Unavailable):
        answer = fetcher.get(page.name, follow=lambda _: False)
        return answer.context.status == 200 and _OTHER_HOST.encode() in answer.body
    return False
