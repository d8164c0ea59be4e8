"""What scan learns from a page's own scripts, and from ours."""

import time
import tomllib

from tests.support.commands import serve_pages
from tests.support.page_table import document

FIELDS = "<label>Email <input type=email name=email></label><textarea name=message></textarea>"


def form(name, fields=FIELDS, buttons="<button>Send</button>"):
    return f"<form id={name} method=post>{fields}{buttons}</form>"


def rules(result):
    return {rule["selector"]: rule for rule in tomllib.loads(result.stdout).get("forms", [])}


def test_without_chromium_it_says_so_once_and_goes_on(folder, origin):
    serve_pages(origin, {"/": form("contact") + "<a href=/a>A</a>", "/a": form("contact")})
    result = folder.run("scan", origin.url, "--crawl")
    assert (len(rules(result)), result.stderr.count("from markup alone")) == (1, 1)
    assert "markup alone" not in folder.run("scan", origin.url, "--no-browser").stderr
    assert folder.run("scan", origin.url, "--browser").exit_code == 2


def test_a_frame_of_the_same_site_is_read_without_a_crawl(folder, origin):
    frames = "<iframe src=/inner></iframe><iframe src=/gone></iframe><iframe src=/logout></iframe>"
    serve_pages(origin, {"/": frames, "/inner": form("contact")})
    assert rules(folder.run("scan", origin.url))["form#contact"]["paths"] == ["/inner"]
    assert "/logout" not in {request.target for request in origin.requests}


def test_a_site_that_redirects_to_the_proxy_s_address_is_read_where_it_is(folder, origin):
    def script(request, wire):
        if request.get("host") == "www.shop.test":
            return wire.reply(form("contact").encode())
        wire.reply(status=301, headers={"Location": f"http://www.shop.test{request.target}"})

    origin.script = script
    written = tomllib.loads(folder.run("scan", origin.url).stdout)
    assert written["origin"] == {
        "base_url": "http://www.shop.test",
        "connect_to": f"127.0.0.1:{origin.port}",
        "host_header": "visitor",
    }
    assert len(written["forms"]) == 1


def test_a_site_that_links_to_the_proxy_s_address_is_crawled_where_it_is(folder, origin):
    links = "<base href=https://www.shop.test/><a href=a>A</a><a href=https://www.shop.test/b>B</a>"
    serve_pages(origin, {"/": links, "/a": form("contact"), "/b": form("quote", "<input name=n>")})
    written = tomllib.loads(folder.run("scan", origin.url, "--crawl").stdout)
    assert written["origin"]["base_url"] == "http://www.shop.test"
    assert written["origin"]["connect_to"] == f"127.0.0.1:{origin.port}"
    assert len(written["forms"]) == 2


def test_a_public_https_address_is_asked_for_at_the_origin(folder, origin):
    def script(request, wire):
        if request.get("x-forwarded-proto") == "https":
            return wire.reply(form("contact").encode())
        wire.reply(status=301, headers={"Location": f"https://www.shop.test{request.target}"})

    origin.script = script
    written = tomllib.loads(folder.run("scan", origin.url).stdout)
    assert written["origin"]["connect_to"] == f"127.0.0.1:{origin.port}"
    assert len(written["forms"]) == 1


def test_a_list_of_links_to_another_site_is_not_that_site(folder, origin):
    serve_pages(origin, {"/": form("contact") + "<a href=https://other.test/a>A</a>"})
    assert tomllib.loads(folder.run("scan", origin.url).stdout)["origin"] == {
        "base_url": origin.url
    }


def test_a_form_behind_a_toggle_or_a_first_step_gets_a_rule(in_browser, origin):
    toggle = "<p><input type=button name={0} value={0} aria-expanded=false></p>".format
    steps = "<table><td>1<td>2</table><a>Next</a><div hidden><input name=guest required>"
    page = f"""<style>#entry, #gift {{ display: none }}</style>
      {toggle("Write")}{form("entry", "<input name=a><input name=b>")}
      {toggle("Accept")}{form("gift", "<input name=c><input name=d>")}
      {form("stay", steps, "<button>Book</button></div>")}"""
    serve_pages(origin, {"/": page})
    found = rules(in_browser("scan", origin.url))
    assert found.keys() == {"form#entry", "form#stay"}
    assert found["form#entry"]["open"] == 'input[name="Write"]'


def test_each_rule_is_tried_on_its_page(in_browser, origin):
    loads = []

    def script(request, wire):
        loads.append(request.target)
        fresh = f"<label>Town <input name=f_{len(loads)}></label>"
        page = f"""<style>.shut {{ display: none }} .dim {{ visibility: hidden }}</style>
          {form("quote", FIELDS + fresh, "<button name=a>Preview</button><button name=b>Send</button>")}
          <div><div class=flip style=cursor:pointer onclick="bar.className = ''">Call me</div>
            <div id=bar class=shut>{form("call", "<label>Phone <input name=phone></label>")}</div></div>
          <div class=shut>{form("never", "<input name=a><input name=b>")}</div>
          <div class=shut>{form("export", "<input name=encoding>")}</div>
          <div style="margin-top: 3000px" class=dim id=late>{form("faded", "<input name=d>")}</div>
          <script>onscroll = () => late.className = ""</script>
          {form("fixed", "<div role=combobox aria-disabled=true></div>")}
          {form("once", "<input name=c>") if loads.count("/") <= 2 else ""}"""
        wire.reply(document(page).encode())

    origin.script = script
    result = in_browser("scan", origin.url)
    found = rules(result)
    assert found.keys() == {"form#quote", "form#call", "form#faded"}
    assert found["form#quote"]["submit"] == 'button[name="b"]'
    assert "params" not in found["form#quote"]  # The field has another name on each load.
    assert found["form#call"]["open"] == "div.flip"
    for reason in ("no button was found", "closed dialog", "nothing for an agent", "is gone"):
        assert reason in result.stderr


def test_two_pages_of_a_template_stand_for_the_rest(in_browser, origin):
    topics = [f"/topic/{name}/" for name in ("ferns", "palms", "moss", "ivy")]
    page = "<script src=/app.js></script><script>fetch(`/seen${location.pathname}`)</script>"
    page += form("reply", buttons="<button>Post comment</button>")
    home = "".join(f"<a href={topic}>x</a>" for topic in topics)
    serve_pages(origin, {"/": home, **dict.fromkeys(topics, document(page))})
    result = in_browser("scan", origin.url, "--crawl")
    assert "and 3 more page(s)" in result.stdout
    assert len({r.target for r in origin.requests if r.target.startswith("/seen")}) == 2


def test_a_request_that_never_ends_holds_up_only_the_first_page(in_browser, origin):
    starts = "<script>new SharedWorker('/worker.js'); fetch(`/seen${location.pathname}`)</script>"
    pages = {"/": "<a href=/a>A</a><a href=/b>B</a>", "/a": "<input name=a>", "/b": "<hr>"}
    seen = []

    def script(request, wire):
        if request.target.startswith("/seen"):
            seen.append(time.monotonic())
        if request.target == "/worker.js":
            return wire.reply(b"", headers={"Content-Type": "text/javascript"})
        wire.reply(document(pages.get(request.target, "") + starts).encode())

    origin.script = script
    in_browser("scan", origin.url, "--crawl")
    assert seen[2] - seen[1] < 8  # The whole wait for a page's requests.


def test_logged_in_a_page_of_settings_gets_no_rule(folder, origin):
    page = form("extra", "<label>Another address <input type=email name=email></label>")
    serve_pages(origin, {"/me/settings/mail": page, "/camera-settings": page})
    result = folder.run("scan", f"{origin.url}/me/settings/mail", "--cookie", "id=ann")
    assert (rules(result), "it changes settings" in result.stderr) == ({}, True)
    assert rules(folder.run("scan", f"{origin.url}/camera-settings", "--cookie", "id=ann"))


def test_logged_in_a_page_s_scripts_change_nothing(in_browser, origin):
    acts = """<script>fetch("/note", {method: "POST"}); navigator.sendBeacon("/beacon");
      new WebSocket(`ws://${location.host}/socket`); fetch("/mark-read"); fetch("/data")</script>"""

    def script(request, wire):
        own = form("request", "<input name=topic>") + acts
        is_logged_in = request.get("cookie") == "id=ann"
        wire.reply(document(form("contact") + (own if is_logged_in else "")).encode())

    origin.script = script
    found = rules(in_browser("scan", origin.url, "--cookie", "id=ann"))
    assert (found["form#request"]["page"], found["form#contact"].get("page")) == ("", None)
    asked = {(request.method, request.target) for request in origin.requests}
    assert asked - {("GET", "/favicon.ico")} == {("GET", "/"), ("GET", "/data")}


def test_a_page_that_posts_again_and_again_is_stopped(in_browser, origin):
    posts = "<script>for (let n = 0; n < 9; n++) fetch('/draft', {method: 'POST'})</script>"
    serve_pages(origin, {"/": document(form("contact") + posts)})
    in_browser("scan", origin.url)
    assert 0 < sum(request.method == "POST" for request in origin.requests) <= 4
