"""Telling from its markup that a script builds a page."""

from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.page.text import short_text

_EMPTY_ROOT = ":is(#root, #app, #__next, #__nuxt, #___gatsby, app-root, [data-reactroot]):empty"
_EMBEDS = ".hs-form-frame, .hbspt-form, .klaviyo-form, [id^=mktoForm]:empty, [data-tf-widget]"
_FEW_WORDS = 20  # Characters.


def looks_built_by_script(tree: LexborHTMLParser) -> bool:
    if tree.body is None or not tree.css_first("script"):
        return False
    is_blank = len(short_text(tree.body, _FEW_WORDS)) < _FEW_WORDS and not tree.css_first("form")
    return is_blank or bool(tree.css_first(f"{_EMPTY_ROOT}, {_EMBEDS}"))
