import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.args import (
    STARS,
    arg_string,
    build_args,
    flag_values,
    mask,
    masked_line,
)
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from hypothesis import given
from hypothesis import strategies as st

VALUES = st.text(st.characters(exclude_characters="\0"))


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ([], "--mode=a --v=1"),
        (["v=4"], "--mode=a --v=4"),
        (["--v=4"], "--mode=a --v=4"),
        (["-v=4"], "---v=4 --mode=a --v=1"),
        (["debug"], "--debug=true --mode=a --v=1"),
        (["mode="], "--mode= --v=1"),
        (["v=2", "v=3"], "--mode=a --v=2 --v=3"),
        (["mode-x=1"], "--mode=a --mode-x=1 --v=1"),
        (["mode+=b", "mode-=c", "mode=d"], "--mode=c --mode=a --mode=b --mode=d --v=1"),
        (["mode=b", "mode+=c"], "--mode=b --mode=c --v=1"),
        (["mode+-=b"], "--mode=b --mode=a --v=1"),
        (["new+=x", "mode+"], "--mode=a --mode=true --new=x --v=1"),
        ("gates=A=true,B=false", "--gates=A=true,B=false --mode=a --v=1"),
    ],
)
def test_items_combine_with_defaults(extra, expected):
    defaults = {"mode": "a", "v": 1}
    assert arg_string(build_args(defaults, extra)) == expected
    assert defaults == {"mode": "a", "v": 1}


def test_defaults_may_be_booleans_lists_or_absent():
    assert build_args({"a": False, "b": ["y", "x"], "c": None, "d": 0}) == ["--a=false", "--b=y", "--b=x", "--d=0"]


@given(st.lists(VALUES, min_size=1))
def test_values_survive_in_order(values):
    argv = build_args({"key": "default", "key-2": "other"}, [f"key={value}" for value in values])
    assert flag_values(argv, "key") == values


def test_gates_merge_and_the_user_wins():
    argv = build_args({"feature-gates": "A=true,B=true,C=true"}, ["feature-gates=C=True, D=false"], {"B": "no", "C": 0})
    assert argv == ["--feature-gates=A=true,B=false,C=true,D=false"]


@pytest.mark.parametrize(
    ("defaults", "extra", "said"),
    [
        ({}, ["a=1", "=hunter2"], "number 2 has no name"),
        ({}, [{"token": "hunter2"}], "number 1 is not text"),
        ({}, ["token=hunter2\0"], "NUL"),
        ({}, ["feature-gates=A"], "gate 'A'"),
        ({"a": {"b": "hunter2"}}, [], "default of a"),
    ],
)
def test_bad_input_is_named_but_not_repeated(defaults, extra, said):
    with pytest.raises(SlipwayError, match=said) as caught:
        build_args(defaults, extra)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "template",
    [
        "--token={} --v=2",
        "kubelet --oidc-client-secret {} --v=2",
        "  --etcd-s3-secret-key={} \\\n  --v=2",
        "--etcd-servers=https://root:{}@a:2379,https://b:2379",
        "HTTPS_PROXY=http://me:{}@proxy:3128",
    ],
)
@pytest.mark.parametrize("secret", ["hunter2", "/p@ss=w:rd"])
def test_secrets_are_masked(template, secret):
    assert mask(template.format(secret)) == template.format(STARS)


def test_paths_and_switches_are_not_masked():
    argv = [
        "--token-auth-file=/etc/tokens.csv",
        "--kubelet-client-key=/pki/client.key",
        "--enable-bootstrap-token-auth=true",
        "--use-service-account-credentials=true",
        "--etcd-servers=https://a:2379,https://b:2379",
    ]
    assert mask(arg_string(argv)) == masked_line(argv) == arg_string(argv)


@given(VALUES)
def test_a_masked_line_keeps_nothing_of_a_secret(text):
    assert masked_line([f"--password=x --y\n{text}", "--v=2"]) == f"--password={STARS} --v=2"
