"""The word lists that both languages read. tests/script/words.test.ts has the script's side."""

import pytest

from webmcp_proxy.words import WORDS, any_of, plain


def test_plain_text_has_single_spaces_and_no_accents():
    assert plain(" cardNo_2 (Numéro)") == "card no 2 numero"


@pytest.mark.parametrize("name", WORDS)
def test_no_list_matches_a_meaningless_text(name):
    assert not any_of(name).search("zzz")


def test_a_list_matches_with_or_without_accents():
    assert all(any_of("password").search(plain(each)) for each in ["Contraseña", "contrasena"])
