"""Small pages that carry the marks of each preset's software, and answer as it does."""

from dataclasses import dataclass, field

from tests.support.page_table import document


@dataclass
class Write:
    """`form` is posted to `action`, which answers with `accepted` or `refused`, always with 200."""

    form: str
    given: dict
    accepted: str
    refused: str | None = None
    outcome: str = "success"
    action: str = "/send"
    sent: dict | None = None  # What arrives, if the fields have other names than the parameters.
    lands_on: str = ""  # Where an accepted form is redirected.

    def answer(self, content):
        return content if "fetch(" in self.form else document(content)


@dataclass
class Search:
    """`form` leads to /find. The first hit is always Tea, at /tea."""

    form: str
    parameter: str
    hits: str
    no_hits: str | None = None
    extra: dict = field(default_factory=dict)


def by_fetch(draw, event="submit", on="form"):
    """A script that posts the form itself, and then runs `draw` with `form` and the `text`."""
    return f"""<script>addEventListener("{event}", async event => {{
      if (!event.target.matches('{on}')) return;
      event.preventDefault();
      const form = event.target.closest("form"), body = new URLSearchParams(new FormData(form));
      const text = await (await fetch("/send", {{method: "POST", body}})).text();
      {draw} }})</script>"""


def posted(attributes, content, action="/send"):
    return f'<form method="post" action="{action}" {attributes}>{content}</form>'


def page_of(classes, body):
    return document(body).replace("<body>", f'<body class="{classes}">')


NOTE = '<label>Note <input name="note"></label>'
HELLO = {"note": "Hello"}
GRAVITY = posted(
    'id="gform_4"',
    f'{NOTE}<div class="gform_validation_container"><label>Company <input name="input_9"></label></div>'
    '<input type="submit" id="gform_previous_button_4" name="back" value="1"><input type="submit" id="gform_submit_button_4" value="2">',
)
COMMENT = (
    '<label>Text <textarea name="a1b2c3d4e5"></textarea></label><textarea name="comment" aria-label="hp-comment" aria-hidden="true"></textarea>'
    '<textarea name="ak_hp_textarea"></textarea><button>Post</button>'
)
STARS = '<select name="{}" required hidden><option></option><option>4</option></select>'.format
OLD_COMMENT = '<li id="comment-1"><i class="comment-awaiting-moderation">Held</i></li>'
WOO_ADDED = '<div class="woocommerce-message" role="alert">Taken.</div>'
WOO_REFUSED = '<ul class="woocommerce-error" role="alert"><li>Turned down.</li></ul>'
WOO_BUTTON = '<button class="single_add_to_cart_button">Add</button>'
OSCAR = '<div id="messages"><div class="alert alert-{}"><a href="#">×</a><div class="alertinner">{}</div></div></div>'.format

WRITES = {
    "contact-form-7": Write(
        posted('class="wpcf7-form"', f'{NOTE}<input type="submit" class="wpcf7-submit"><div class="wpcf7-response-output" aria-hidden="true"></div>')
        + by_fetch('const [state, words] = text.split(":"); form.className = "wpcf7-form " + state; form.lastChild.textContent = words'),
        HELLO, "sent:Taken.", "failed:Turned down.",
    ),
    "wpforms": Write(
        posted('class="wpforms-form"', f'<div data-field-type="text"><label for="k">Note or</label><input id="k" name="k"></div>{NOTE}<button class="wpforms-submit">Go</button>')
        + by_fetch('text.includes("confirmation") ? form.outerHTML = text : form.insertAdjacentHTML("afterbegin", text)'),
        HELLO, '<div id="wpforms-confirmation-3">Taken.</div>', '<div class="wpforms-error-container">Turned down.</div>',
    ),
    "gravity-forms": Write(
        f'<div class="gform_wrapper">{GRAVITY}</div>', HELLO,
        '<div class="gform_confirmation_message">Taken.</div>',
        f'<div class="gform_wrapper"><div class="gform_validation_errors">Turned down.</div>{GRAVITY}</div>',
    ),
    "ninja-forms": Write(
        '<div class="nf-form-cont" id="nf-form-2-cont"><div class="nf-response-msg"></div></div><script>'
        f"""document.querySelector(".nf-form-cont").insertAdjacentHTML("beforeend", '<form>{NOTE}<input name="nf-field-hp"><div class="submit-wrap"><input type="submit"></div></form>')</script>"""
        + by_fetch("form.previousSibling.textContent = text; form.hidden = true", "click", "[type=submit]"),
        HELLO, "Taken.",
    ),
    "formidable": Write(
        posted('class="frm-show-form"', f'{NOTE}<input class="frm_verify" name="item_meta[6]"><button class="frm_button_submit">Go</button>'),
        HELLO, '<div class="frm_forms"><div class="frm_message">Taken.</div></div>', '<div class="frm_error_style">Turned down.</div>',
    ),
    "fluent-forms": Write(
        posted('class="frm-fluent-form"', f'{NOTE}<div class="ff-hpsf-container"><input name="k"></div><button class="ff-btn-submit">Go</button>')
        + by_fetch('form.insertAdjacentHTML("afterend", text); form.hidden = true'),
        HELLO, '<div class="ff-message-success">Taken.</div>',
    ),
    "mailchimp-for-wp": Write(
        posted('class="mc4wp-form"', f'{NOTE}<input name="_mc4wp_honeypot"><input type="submit">'), HELLO,
        '<div class="mc4wp-alert mc4wp-success">Taken.</div>', '<div class="mc4wp-alert mc4wp-notice">Turned down.</div>', "pending",
    ),
    "wordpress-comments": Write(
        posted("", COMMENT, "/blog/wp-comments-post.php"), {"comment": "Hello"},
        f'<ol>{OLD_COMMENT}<li id="comment-2">Hello</li></ol>', '<div class="wp-die-message">Turned down.</div>',
        action="/blog/wp-comments-post.php", sent={"a1b2c3d4e5": "Hello"}, lands_on="/post#comment-2",
    ),
    "woocommerce-review": Write(
        """<p id="tab-title-reviews"><a href="#" onclick="review_form.hidden = false; return false">Reviews</a></p>"""
        f"""<div id="review_form" hidden>{posted('class="comment-form"', STARS("rating") + COMMENT, "/wp-comments-post.php")}</div>""",
        {"rating": "4", "comment": "Hello"},
        '<div id="comment-2"><em class="woocommerce-review__awaiting-approval">Taken.</em> Hello</div>', outcome="pending",
        action="/wp-comments-post.php", sent={"rating": "4", "a1b2c3d4e5": "Hello"}, lands_on="/tea#comment-2",
    ),
    "woocommerce-cart": Write(posted('class="cart"', NOTE + WOO_BUTTON), HELLO, WOO_ADDED, WOO_REFUSED),
    "woocommerce-variations": Write(
        posted('class="cart variations_form"', f'<select name="attribute_size"><option></option><option>S</option></select>{WOO_BUTTON}'), {"attribute_size": "S"},
        '<div class="wc-block-components-notice-banner is-success">Taken.</div>', '<div class="wc-block-components-notice-banner is-error">Turned down.</div>',
    ),
    "woocommerce-coupon": Write(
        posted('class="woocommerce-cart-form"', '<input name="cart[a][qty]"><input name="coupon_code"><button name="update_cart" value="1">Update</button><button name="apply_coupon">Apply</button>')
        + by_fetch('form.insertAdjacentHTML("beforebegin", text)', "click", "[name=apply_coupon]"),
        {"coupon_code": "TEA"}, WOO_ADDED, '<p class="coupon-error-notice">Turned down.</p>',
    ),
    "woocommerce-block-coupon": Write(
        '<div class="wp-block-woocommerce-cart-order-summary-coupon-form-block"><div class="wc-block-components-totals-coupon">'
        '<div role="button" class="wc-block-components-panel__button" onclick="this.after(panel.content)">Add coupons</div></div></div>'
        '<template id="panel"><form><div class="wc-block-components-totals-coupon__input"><input name="c"></div><button class="wc-block-components-totals-coupon__button">Apply</button></form></template>'
        + by_fetch('if (text.includes("snackbar")) form.remove(), document.body.insertAdjacentHTML("beforeend", text); else form.insertAdjacentHTML("afterend", text)'),
        {"coupon_code": "TEA"}, '<div class="wc-block-components-notice-snackbar is-info">Taken.</div>',
        '<div class="wc-block-components-validation-error">Turned down.</div>', sent={"c": "TEA"},
    ),
    "oscar-cart": Write(
        posted("", '<input type="hidden" name="other" value="1"><button>Add</button>', "/basket/add/1/") + posted('id="add_to_basket_form"', "<button>Add</button>", "/basket/add/2/"),
        {}, OSCAR("success", "Taken."), OSCAR("danger", "Turned down."), action="/basket/add/2/", lands_on="/tea",
    ),
    "oscar-review": Write(posted('id="add_review_form"', f"{STARS('score')}<button>Save</button>"), {"score": "4"}, OSCAR("success", "Taken.")),
    "oscar-stock-alert": Write(
        posted('id="alert_form"', f"{NOTE}<button>Notify</button>", "/alerts/create/2/"), HELLO,
        OSCAR("success", "Taken."), '<form id="alert_form"><span class="error-block">Turned down.</span></form>', "pending", "/alerts/create/2/",
    ),
}  # fmt: skip


def get(attributes, content):
    return f'<form action="/find" {attributes}>{content}<button>Go</button></form>'


TEA = '<a href="/tea">Tea</a>'
OTHER_POSTS = '<div><ul><li class="hentry"><h3><a href="/a">Cake</a></h3></li><li class="hentry"><h3><a href="/b">Jam</a></h3></li></ul></div>'

SEARCHES = {
    "wordpress-search": Search(
        get('class="wp-block-search"', '<input name="s">'), "s",
        page_of("search-results", f'<main><div class="wp-block-query"><div class="hentry"><h2>{TEA}</h2><p class="entry-summary">Hot</p></div></div>{OTHER_POSTS}</main>'),
        page_of("search-no-results", f"<main>{OTHER_POSTS}</main>"), {"text": "Hot"},
    ),
    "woocommerce-search": Search(
        get('role="search" class="search-form"', '<input name="s"><input type="hidden" name="post_type" value="product">'), "s",
        page_of("search-results", '<ul><li class="product"><a href="/tea"><h2>Tea</h2><span class="price">3</span></a></li></ul>'),
        page_of("search-no-results", OTHER_POSTS), {"price": "3"},
    ),
    "oscar-search": Search(
        '<body id="default"><div class="navbar"><form action="/find/search/"><input name="q" id="id_q"><button>Go</button></form></div>', "q",
        document('<section><article class="product_pod"><h3><a href="/tea" title="Tea">T…</a></h3><p class="price_color">3</p></article></section>'),
        document('<form><input type="hidden" name="q"><p>None. <a href="?q=tee">Tee</a>?</p></form>'), {"price": "3"},
    ),
    "mediawiki-search": Search(
        get('id="searchform"', '<input name="search"><input type="hidden" name="title" value="Special:Search">'), "search",
        document(f'<div class="searchresults"><a href="/new">Create it</a><li class="mw-search-result"><div class="mw-search-result-heading">{TEA}</div><div class="searchresult">Hot</div></li></div>'),
        document('<div class="searchresults"><a href="/new">Create it</a><p class="mw-search-nonefound">None</p></div>'), {"text": "Hot"},
    ),
    "dokuwiki-search": Search(
        get('id="dw__search"', '<input type="hidden" name="do" value="search"><input name="q">'), "q",
        document(f'<dl class="search_results"><div class="search_fullpage_result"><dt>{TEA}</dt><dd class="snippet">Hot</dd></div></dl>'),
        document('<form class="search-results-form"></form><div class="nothing">None</div>'), {"text": "Hot"},
    ),
    "sphinx-search": Search(
        '<div class="sphinxsidebar"><form class="search" action="/find/search.html"><input name="q"><input type="submit"></form></div>', "q",
        document(f"""<div id="search-results"></div><script>onload = () => document.querySelector("div").innerHTML = '<p class="search-summary">1</p><ul class="search"><li>{TEA}</li></ul>'</script>"""),
    ),
    "mkdocs-material-search": Search(
        """<form class="md-search__form"><input name="query" onkeyup="hits.replaceChildren(hit.content.cloneNode(true))"></form><ol id="hits" class="md-search-result__list"></ol>"""
        '<template id="hit"><li class="md-search-result__item"><a href="/tea"><article><h1>Tea</h1><p>Hot</p></article></a></li></template>', "query", "",
        None, {"text": "Hot"},
    ),
}  # fmt: skip
