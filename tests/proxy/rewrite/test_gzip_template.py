"""A template's blocks and any tokens decode to exactly the page."""

import gzip
import random

from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.proxy.rewrite.gzip_template import GzipTemplate

# Few letters make many matches, and the zeros look like filler.
TEXTS = st.one_of(
    st.lists(st.sampled_from([b"a", b"ab" * 200, b"<script nonce=", b"\0" * 9]), max_size=6).map(
        b"".join
    ),
    st.sampled_from([bytes(range(256)) * 2, random.Random(1).randbytes(70_000).hex().encode()]),
)
LENGTHS = st.one_of(st.none(), st.integers(0, 40))


def joined(pieces, tokens):
    return b"".join(piece + token for piece, token in zip(pieces, [*tokens, b""], strict=True))


@given(TEXTS, st.lists(st.tuples(LENGTHS, TEXTS), max_size=6), st.randoms(use_true_random=False))
def test_the_decoded_result_is_the_page(first, rest, choose):
    pieces, lengths = [first, *(piece for _, piece in rest)], [length for length, _ in rest]
    template = GzipTemplate(pieces, lengths)
    for _ in range(2):
        tokens = [choose.randbytes(choose.randrange(50) if n is None else n) for n in lengths]
        page = joined(pieces, tokens)
        assert gzip.decompress(template.encode(page, tokens)) == page


def test_a_token_of_another_length_or_past_a_stored_block_does_not_fit():
    template = GzipTemplate([b"a", b"b", b"c"], [1, None])
    assert template.encode(b"", [b"xx", b"y"]) is None
    assert template.encode(b"", [b"x", bytes(1 << 16)]) is None
