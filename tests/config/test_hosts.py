import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.configs import config_of, the_problem_in

LABELS = st.lists(st.sampled_from(["a", "b", "ab", "a-b", "1"]), min_size=1, max_size=4)


@pytest.mark.parametrize(
    ("written", "host"),
    [
        ("Example.COM", "EXAMPLE.com:8443"),
        ("example.com:443", "example.com."),
        (" example.com. ", "example.com.:80"),
        ("*.bücher.example", "www.xn--bcher-kva.example"),
        ("straße.example", "xn--strae-oqa.example"),
        ("[::1]", "[::1]:8080"),
    ],
)
def test_spellings_of_one_host(written, host):
    assert config_of(hosts=[written]).serves_host(host)


@pytest.mark.parametrize(
    "host",
    ["", "example.com", ".example.com", "*.example.com", "a.example.com, b.example.com", "evil.test/.example.com", "a.example.com:x"],
)  # fmt: skip
def test_what_a_wildcard_does_not_cover(host):
    assert not config_of(hosts=["*.example.com"]).serves_host(host)


@pytest.mark.parametrize(
    "written",
    ["https://example.com", "example.com/", "bü.example/x", "*", "a*.b", "a.*", "a, b", ""],
)
def test_what_is_no_host(written):
    assert "must be a host alone" in the_problem_in(hosts=[written])


@given(LABELS, LABELS)
def test_a_wildcard_covers_whole_labels_at_any_depth(domain, asked):
    is_below = len(asked) > len(domain) and asked[-len(domain) :] == domain
    assert config_of(hosts=["*." + ".".join(domain)]).serves_host(".".join(asked)) == is_below
