"""Small pages for the tests of mode `auto`. The form #f is the tool `t`."""

from tests.support.page_table import document

RULE = """
[[forms]]
name = "t"
description = "A tool."
selector = "#f"
"""
EMAIL = "<label>Email <input type=email name=email id=email></label>"
ADDRESS = "visitor@example.test"
POST = "const reply = await fetch('/post', { method: 'POST', body: new URLSearchParams(new FormData(f)) });"


def form(fields=EMAIL, tag="method=post action=/post", button="<button id=go>Send</button>"):
    return f"<form id=f {tag}>{fields}{button}</form>"


def script(code):
    return f"<script>{code}</script>"


def on_submit(code):
    return script(f"document.onsubmit = async (event) => {{ event.preventDefault(); {code} }}")


def reply(body="", status=200, type="text/html; charset=utf-8", **headers):
    return lambda request, wire: wire.reply(body.encode(), status, headers, type)


def show(site, agent, body, tool="t", path="/", **pages):
    """Loads the page, and gives its tool once our script stands behind it."""
    others = {f"/{name}": page for name, page in pages.items()}
    site.pages |= {"/post": document("<p>Thank you."), path: document(body), **others}
    agent.page.goto(site.url + path)
    return agent.wait_until(lambda: (found := agent.tools().get(tool, {})).get("title") and found)
