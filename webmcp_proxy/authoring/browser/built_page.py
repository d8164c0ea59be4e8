"""A page as a browser has built it."""

from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.config import Config


def as_built(served: Page, snapshot: bytes, config: Config) -> Page:
    """The snapshot without our stamps, so that the rules meet it as they meet a served page."""
    tree = LexborHTMLParser(snapshot)
    by_hand = LexborHTMLParser(served.body).css("form[toolname]")
    ours = {rule.name for rule in config.forms} - {form.attrs["toolname"] for form in by_hand}
    for form in tree.css("form[toolname]"):
        # Our script empties the name of a form that it takes over.
        form.attrs["toolname"] = form.attrs["toolname"] or form.attrs.get("data-webmcp-tool") or ""
        if form.attrs["toolname"] in ours:
            for name in {"toolname", "tooldescription", "toolautosubmit"} & {*form.attributes}:
                del form.attrs[name]
    descriptions = {param.description for rule in config.forms for param in rule.params}
    for control in tree.css("[toolparamdescription]"):
        if control.attrs["toolparamdescription"] in descriptions:
            del control.attrs["toolparamdescription"]
    context = served.context._replace(charset="utf-8")
    return replace(served, body=(tree.html or "").encode(), context=context, as_served=served.body)
