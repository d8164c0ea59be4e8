"""A button is pressed only if it is plainly the one that sends."""

import pytest

PRESSED = """(buttons) => {
  document.body.innerHTML = `<form method=post><input name=a>${buttons}</form>`;
  const form = new ours.Form(document.forms[0], { mode: "auto", params: [], exclude: [] });
  return ours.forwardOf(form).button?.textContent ?? null;
}"""


@pytest.mark.parametrize(
    ("captions", "pressed"),
    [
        (["Place order", "Continue shopping"], "Place order"),
        (["Book now", "Save to wishlist"], "Book now"),
        (["Add to cart", "Buy now"], "Add to cart"),
        (["Preview", "Kia ora"], "Kia ora"),
        (["Zurück", "Weiter"], "Weiter"),
        (["Save draft", "Request a call back"], "Request a call back"),
        (["", "Post"], "Post"),
        (["Cancel booking"], "Cancel booking"),
        (["Buy now", "Add to cart"], None),
        (["Pay", "Send gift card"], None),
        (["Save", "Publish"], None),
        (["Delete", "Cancel"], None),
    ],
)
def test_the_choice_among_buttons(internals, captions, pressed):
    buttons = "".join(f"<button>{caption}</button>" for caption in captions)
    assert internals.evaluate(PRESSED, buttons) == pressed


def test_a_submit_is_not_pressed_if_another_button_says_that_it_sends(internals):
    buttons = "<button>Apply</button><button type=button>Place order</button>"
    assert internals.evaluate(PRESSED, buttons) is None


@pytest.mark.parametrize(
    "part",
    ["<div role=button>p</div>", "<div role=application><div role=button>strong</div></div>"],
)
def test_an_editors_parts_are_no_buttons_of_the_form(internals, part):
    assert internals.evaluate(PRESSED, part + "<button>Preview</button>") == "Preview"
