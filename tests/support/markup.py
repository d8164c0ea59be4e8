"""Hypothesis strategies for tag soup, and for rules to stamp it with."""

from hypothesis import strategies as st

from tests.support.rules import config_of, rule

FILLER = "x" * 1100  # Enough for a script's text to be left out of the parse.
FORM_PIECES = [
    *["<form>", "<form id=a>", "<form id=b class=x>", "<FORM class='x'/>", "</form>", "</form>"],
    *[
        "</FORM >",
        "<form id=&#97;>",
        "<input name=q>",
        "<input name=q form=a>",
        "<input type=hidden name=h>",
    ],
    *["<input type=radio name=r>", "<input type=radio name=r>", "<input type=radio name=r form=a>"],
    *["<input type=checkbox name=c>", "<fieldset>", "</fieldset>", "<select>", "</select>"],
    *["<option>", "<button>", "<textarea>", "</textarea>"],
]
OTHER_PIECES = [
    *["<div>", "<div class=x>", "</div>", "<p>", "<b>", "</b>", "<a>", "</a>", "<li>", "<h2>"],
    *["<table>", "<tr>", "<td>", "</table>", "<svg>", "</svg>", "<foreignObject>", "<math>"],
    *["<template>", "</template>", "<noscript>", "</noscript>", "<script>", "</script>"],
    *["<style>", "</style>", "<!--", "-->", "<p title='", "'>", '<p title="<input> </form>">'],
    *["<!doctype html>", "<head>", "</head>", "<body>", "</body>", FILLER, "é", "\r\n", "<", ">"],
]
NAMED_BY_HAND = ["<form toolname=hand>", "<form toolname=t0 class=x>", "<form tooldescription=''>"]
FORM_SELECTORS = [
    *["form", "#a", ".x", "div form", "div > form", "form + form", "form:first-child", "b form"],
    *["form:last-child", "form:has(input)", "form:not(#a)", "[title*='>'] ~ form", "td form"],
    *["#b, form[class~=X i]", "div > #a", "#b", "[id]", "#a ~ *"],
]
PARAM_SELECTORS = ["*", "input", "> *", "[name=r]", "div input", "input:last-child", "fieldset *"]


def soup(*extra):
    pieces = st.sampled_from(FORM_PIECES) | st.sampled_from([*OTHER_PIECES, *extra])
    return st.lists(pieces, max_size=40).map(lambda chosen: "".join(chosen).encode())


@st.composite
def configs(draw, **keys):
    shapes = st.tuples(
        st.sampled_from(FORM_SELECTORS),
        st.lists(st.sampled_from(PARAM_SELECTORS), max_size=2),
        st.booleans(),
    )
    drawn = draw(st.lists(shapes, min_size=1, max_size=3))
    return config_of(
        *(
            rule(f"t{index}", selector, params, autosubmit=autosubmit, **keys)
            for index, (selector, params, autosubmit) in enumerate(drawn)
        )
    )
