"""YAML and JSON are read as Kubernetes reads them."""

import contextlib
import json

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import documents
from hypothesis import given
from hypothesis import strategies as st

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\ufeff"), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


def read(text, warnings=None):
    return [value for _, value in documents.read(text, "file", [] if warnings is None else warnings)]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(("y", True), ("No", False), ("oN", "oN"), ("~", None), ("", None), ("'yes'", "yes")),
        *(("0644", 420), ("0o17", 15), ("0x1f", 31), ("1_000", 1000), ("-0", 0), ("08", 8), ("1e3", 1000)),
        *(("1.50", 1.5), (".5", 0.5), ("1.2.3", "1.2.3"), ("1e999", "1e999"), ("-", None), ("100m", "100m")),
        *(("12:30", "12:30"), ("=", "="), ("2024-01-31", "2024-01-31"), ("!!str 1", "1"), ("!!int '1'", 1)),
    ],
)
def test_scalars(written, value):
    (found,) = read(f"key:\n  {written}\n")
    assert json.dumps(found["key"]) == json.dumps([None] if written == "-" else value)


def test_keys_become_text_and_merges_are_made():
    assert read("80: a\non: b\n") == [{"80": "a", "true": "b"}]
    assert read("a: &a {x: 1, z: 1}\nb: {<<: [*a, {z: 3, w: 3}], x: 2}")[0]["b"] == {"x": 2, "z": 1, "w": 3}


def test_json_values_may_follow_each_other():
    assert documents.read('{"a": "\\ud83d\\ude80"}\n\n{\t"b": 1.0}', "", []) == [
        (1, {"a": "\U0001f680"}),
        (3, {"b": 1}),
    ]


def test_a_repeated_key_has_its_last_value_and_a_warning():
    warnings = []
    assert read("a:\n  b: 1\n  b: 2\n", warnings) == [{"a": {"b": 2}}]
    assert "line 3" in warnings[0]


BOMB = "a0: &a0 [hidden]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("kind: A\nx: hidden\nkind: B\n", "line 3: `kind` comes twice"),
        ("a: 1\nb: {{ hidden }}\n", "line 2: .* only `template`"),
        ("a: !vault hidden\n", "tag is not supported"),
        ("a: 'hidden\n", "line 1: a quote is never closed"),
        ("a: hidden\x00\n", "control character"),
        ("a: &a [*a]\n", "no finished anchor"),
        (BOMB, "aliases expand"),
        ("[" * 300 + "]" * 300, "nested"),
        ("a: " + "[" * 300 + "]" * 300, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_cause_and_never_the_text(text, said):
    with pytest.raises(SlipwayError, match=said) as caught:
        read(text)
    assert "hidden" not in str(caught.value)


def test_text_that_is_not_unicode_is_refused():
    with pytest.raises(SlipwayError, match="line 2: the text is not UTF-8"):
        documents.decode("a: 1\nb: é".encode("latin-1"), "file")


@given(st.lists(st.dictionaries(TEXTS, VALUES, min_size=1), max_size=3), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_what_is_saved_is_read_back(values, encoding):
    quoted = yaml.safe_dump_all(values, default_style='"', explicit_start=True)
    for text in (quoted, "\n".join(json.dumps(value, indent=1) for value in values)):
        assert read(documents.decode(text.replace("\n", "\r\n").encode(encoding), "file")) == values


@given(st.text("ab01 \n\t-:[]{}&*!<'\"#.,|>?", max_size=30))
def test_any_text_gives_json_values_or_a_message(text):
    with contextlib.suppress(SlipwayError):
        json.dumps(read(text), allow_nan=False)
