import gzip
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.sites import CODINGS, COMPRESS, DECOMPRESS, flushed, stream_reader
from webmcp_proxy.proxy.rewrite.codings import (
    KNOWN,
    Decoder,
    Encoder,
    Undecodable,
    decode,
    encode,
    narrow_offer,
)

codings = st.sampled_from(CODINGS)
repeated = st.builds(bytes.__mul__, st.binary(max_size=20), st.sampled_from([1, 1, 50, 30_000]))
parts = st.lists(repeated, min_size=1, max_size=4)


@given(codings, parts, st.data())
def test_any_split_of_the_coded_bytes_decodes_alike(coding, parts, data):
    stream = b"".join(flushed(parts, coding))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=6)))
    decoder = Decoder(coding.encode())
    chunks = [stream[start:end] for start, end in pairwise([0, *cuts, len(stream)])]
    assert b"".join(piece for chunk in chunks for piece in decoder.feed(chunk)) == b"".join(parts)
    assert decoder.is_complete


@given(codings, parts)
def test_what_the_origin_flushed_can_be_read_before_the_rest(coding, parts):
    early = b"".join(flushed([*parts, b"end"], coding)[:-1])
    assert decode(early, coding.encode(), 1 << 30, whole=False) == b"".join(parts)


@settings(max_examples=100)
@given(codings, parts)
def test_what_we_flush_can_be_read_before_the_rest(coding, parts):
    encoder, read, sent = Encoder(coding.encode()), stream_reader(coding), []
    for part in parts:
        sent.append(encoder.encode(part, last=False))
        assert read(sent[-1]) == part
    assert DECOMPRESS[coding](b"".join(sent) + encoder.encode(b"", last=True)) == b"".join(parts)


@given(st.sampled_from(CODINGS[1:]), st.binary(min_size=1), st.data())
def test_a_stream_that_stops_short_is_never_taken_for_whole(coding, page, data):
    stream = COMPRESS[coding](page)
    with pytest.raises(Undecodable):
        decode(stream[: data.draw(st.integers(1, len(stream) - 1))], coding.encode(), 1 << 20)


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_streams_in_a_row_are_one_page(coding):
    assert decode(COMPRESS[coding](b"a") + COMPRESS[coding](b"b"), coding.encode(), 9) == b"ab"


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_a_stream_for_each_line_counts_as_a_large_page(coding):
    stream = COMPRESS[coding](b"<p>") * 1000
    assert decode(stream, coding.encode(), 512 << 10) is None
    assert decode(stream, coding.encode(), 2 << 20) == b"<p>" * 1000


@given(codings, repeated)
def test_a_whole_page_is_coded_as_browsers_read_it(coding, page):
    assert DECOMPRESS[coding](encode(page, coding.encode())) == page


def test_a_wrong_checksum_is_noticed():
    stream = bytearray(gzip.compress(b"<form>"))
    stream[-5] ^= 1
    with pytest.raises(Undecodable):
        decode(bytes(stream), b"gzip", 100)


@pytest.mark.parametrize("coding", CODINGS[1:])
def test_a_bomb_is_opened_a_piece_at_a_time(coding):
    bomb = b"".join(flushed([bytes(20 << 20)], coding))
    assert max(map(len, Decoder(coding.encode()).feed(bomb))) <= 1 << 20
    assert decode(bomb, coding.encode(), 1 << 20) is None


@given(
    st.dictionaries(
        st.sampled_from([b"gzip", b"br", b"zstd", b"deflate", b"dcb", b"*"]),
        st.sampled_from([b"", b";q=1", b"; q=0.5", b";q=0.001", b";q=0", b" ; Q=0.00"]),
    )
)
def test_the_narrowed_offer_is_what_both_sides_accept(offer):
    def is_accepted(coding):
        return offer.get(coding, offer.get(b"*", b";q=0")) not in (b";q=0", b" ; Q=0.00")

    narrowed = narrow_offer(b",".join(name + weight for name, weight in offer.items()))
    names = {part.partition(b";")[0].strip() for part in narrowed.split(b",")}
    assert names - {b"identity"} == set(filter(is_accepted, KNOWN)) - {b"identity"}
