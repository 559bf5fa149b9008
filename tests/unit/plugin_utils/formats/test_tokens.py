import re

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.tokens import Token, bootstrap_token, is_weak, parse
from hypothesis import given
from hypothesis import strategies as st

HASH = "0f" * 32


@pytest.mark.parametrize(
    ("text", "token"),
    [
        (" plain:word\n", Token("plain:word")),
        ("K10plain", Token("K10plain")),
        ("K10::node:word", Token("word")),
        (f"K10{HASH.upper()}::abcdef.0123456789abcdef", Token("abcdef.0123456789abcdef", HASH)),
    ],
)
def test_spellings(text, token):
    assert parse(text) == token


@given(st.text("abK10:+/=.", min_size=1))
def test_the_full_form_keeps_any_secret(secret):
    assert parse(f"K10{HASH}::server:{secret}") == Token(secret, HASH)


@pytest.mark.parametrize("text", [f"K10{HASH[1:]}::canary", f"K10{HASH}::canary:"])
def test_a_damaged_token_is_refused_without_being_shown(text):
    with pytest.raises(SlipwayError, match="Copy the whole token") as raised:
        parse(text)
    assert "canary" not in str(raised.value)


def test_weakness():
    weak = ["changeme!", "x7Qp2mLw9zR4tYb", f"K10{HASH}::server:short", "some-SUPER-DUPER-secret-password"]
    strong = ["x7Qp2mLw9zR4tYbN", "my-secret-token-8f3a9c1d7e", "9046172835501827"]
    assert list(filter(is_weak, weak + strong)) == weak


def test_the_bootstrap_token_is_stable_and_in_kubernetes_form():
    token = ".".join(bootstrap_token("x7Qp2mLw9zR4tYbN"))
    assert re.fullmatch(r"[a-z0-9]{6}\.[a-z0-9]{16}", token)
    # Existing clusters hold tokens derived this way.
    assert token == "hh798z.3lwqyajy3bsaeqr1"
    assert bootstrap_token("x7Qp2mLw9zR4tYbn")[0] != token[:6]
