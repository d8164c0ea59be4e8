import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.authoring.forms import vocabulary
from webmcp_proxy.words import plain

EMAIL, SECRET, TEXT = "<input type=email name=a>", "<input type=password name=p>", "<input name=b>"
ESSAY = "<textarea name=t></textarea>"

# Names of fields say nothing here, so that the words on the button have to.
KINDS = {
    "search": [
        (TEXT, word)
        for word in ["Search", "Suchen", "Rechercher", "Buscar", "Найти", "検索", "검색"]
    ],
    "login": [(TEXT + SECRET, word) for word in ("Log in", "Anmelden", "Войти", "→")],
    "registration": [
        (TEXT + EMAIL + SECRET + SECRET.replace("=p>", "=q>"), "OK"),
        *((EMAIL + SECRET, word) for word in ("Create your account", "Registrieren", "注册")),
    ],
    "password_recovery": [
        (EMAIL, word) for word in ("Reset password", "Mot de passe oublié", "Восстановить пароль")
    ],
    "contact": [(EMAIL + ESSAY, word) for word in ("Send", "Post Comment", "Enviar", "送信")],
    "newsletter": [(EMAIL, word) for word in ("Subscribe", "Sign up", "S'abonner", "Подписаться")],
    "order": [
        ("<input type=number name=n>", word)
        for word in ("Add to cart", "In den Warenkorb", "Añadir al carrito", "加入购物车")
    ],
    "other": [("<input type=radio name=r><input type=radio name=r>", "Vote"), ("", "Like")],
}


@pytest.mark.parametrize(
    ("kind", "fields", "button"), [(kind, *form) for kind, each in KINDS.items() for form in each]
)
def test_kind(folder, kind, fields, button):
    folder.write("page.html", f"<meta charset=utf-8><form method=post>{fields}<button>{button}")
    assert folder.json("scan", "page.html")["pages"][0]["forms"][0]["kind"] == kind


def test_no_vocabulary_matches_everything():
    patterns = [each for name, each in vars(vocabulary).items() if re.fullmatch("[A-Z]+", name)]
    assert len(patterns) > 15
    assert not [each.pattern for each in patterns if each.search("xyz") or each.search("")]


@given(st.text("abcé ", max_size=8))
def test_a_list_of_words_matches_as_the_plain_expression_does(text):
    lines = (r"\bab|a(b|c)c|\b(c|(b|e)a) b|b?cc", r"(?<!a)bb|^ca|\be\b|\b[bc]e")
    text = plain(text)
    assert bool(vocabulary._any(*lines).search(text)) == bool(re.search("|".join(lines), text))
