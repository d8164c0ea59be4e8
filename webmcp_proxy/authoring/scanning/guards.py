"""What is added to a search's selector, so that it can take no form that writes.

A page that `scan` never saw may have another form with the same id, name or action.
"""

from webmcp_proxy.authoring.forms.reading import Form

NOT_POST = ':not([method="post" i])'

_POSTING = ['[method="post" i]', "[hx-post]"]
_WRITING_PARTS = ['[formmethod="post" i]', "textarea"]


def search_guard(form: Form) -> str:
    """It rules out each sign of a write that this search does not itself have."""
    node = form.element.node
    if form.element.tag != "form":
        return ":not(form, form *, :has(form, textarea))"
    own = [] if form.may_post else _POSTING
    inner = ", ".join(css for css in _WRITING_PARTS if not node.css_first(css))
    signs = [*own, f":has({inner})"] if inner else own
    return f":not({', '.join(signs)})" if signs else ""


def guarded(selector: str, guard: str) -> str:
    """`selector` is no list of selectors."""
    return selector.replace(NOT_POST, "") + guard if _POSTING[0] in guard else selector + guard
