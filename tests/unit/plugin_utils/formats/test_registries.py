import base64
import contextlib
import sys

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.registries import hosts_files, parse
from hypothesis import given
from hypothesis import strategies as st

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PULL = {"capabilities": ["pull", "resolve"]}


def files(document, mirrors_only=False):
    written = hosts_files(parse(document, "registries"), "/d", mirrors_only)
    return {path.split("/")[2]: tomllib.loads(text) for path, text in written.items()}


def mirror(**entry):
    return {"mirrors": {"docker.io": entry}}


def config(**entry):
    return {"configs": {"r.example": entry}}


@pytest.mark.parametrize(
    ("endpoint", "host"),
    [
        ("cache.example", {"https://cache.example/v2": PULL}),
        ("http://cache.example:5000/", {"http://cache.example:5000/v2": PULL}),
        ("https://cache.example/v2/hub", {"https://cache.example/v2/hub": {**PULL, "override_path": True}}),
        ("http://[2001:db8::5]:5000", {"http://[2001:db8::5]:5000/v2": PULL}),
        ("localhost:5000", {"http://localhost:5000/v2": PULL}),
        (["a.example", "https://a.example/v2/", "docker.io"], {"https://a.example/v2": PULL}),
    ],
)
def test_endpoint_forms(endpoint, host):
    assert files(mirror(endpoint=endpoint)) == {
        "docker.io": {"server": "https://registry-1.docker.io/v2", "host": host}
    }


def test_the_wildcard_is_the_default_host_and_keeps_its_order():
    default = files({"mirrors": {"*": {"endpoint": ["z.example", "a.example"]}}})["_default"]
    assert list(default["host"]) == ["https://z.example/v2", "https://a.example/v2"]
    assert "server" not in default


def test_with_mirrors_only_the_last_mirror_replaces_the_registry():
    written = files(mirror(endpoint=["a.example/hub"]), mirrors_only=True)
    assert written["docker.io"] == {"server": "https://a.example/hub", "override_path": True, "host": {}}


@pytest.mark.parametrize("document", [None, {}, {"mirrors": None}, {"mirrors": {"docker.io": None}}, config(tls={})])
def test_empty_parts_write_nothing(document):
    assert files(document) == {}


def test_tls_follows_the_host_wherever_it_speaks_https():
    tls = {"ca_file": "/ca", "cert_file": "/crt", "key_file": "/key", "insecure_skip_verify": "yes"}
    settings = {"ca": ["/ca"], "client": [["/crt", "/key"]], "skip_verify": True}
    written = files({**mirror(endpoint=["r.example", "http://r.example"]), **config(tls=tls)})
    assert written["docker.io"]["host"] == {"https://r.example/v2": {**PULL, **settings}, "http://r.example/v2": PULL}
    assert written["r.example"] == {"server": "https://r.example/v2", **settings, "host": {}}


def test_a_hosts_own_tls_wins_over_the_wildcards():
    tls = {"*": "true", "docker.io": "false"}
    written = files({"configs": {name: {"tls": {"insecure_skip_verify": skip}} for name, skip in tls.items()}})
    assert written["_default"]["skip_verify"]
    assert "skip_verify" not in written["docker.io"]


def test_a_prefix_rewrite_becomes_a_path():
    written = files(mirror(endpoint=["r.example"], rewrite={"^(.*)$": "proxy/hub/$1"}))
    assert written["docker.io"]["host"] == {"https://r.example/v2/proxy/hub": {**PULL, "override_path": True}}


def test_secrets_include_their_encoded_forms():
    packed = base64.b64encode(b"you:packed").decode()
    document = {**config(auth={"username": "me", "password": 'a"b'}), "auths": {"https://s.example/": {"auth": packed}}}
    registries = parse(document, "registries")
    assert set(registries.auth) == {"r.example", "s.example"}
    assert set(registries.secrets) >= {'a"b', 'a\\"b', "a%22b", base64.b64encode(b'me:a"b').decode(), packed, "packed"}
    assert packed not in repr(registries)


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (["hunter2"], "must be a mapping"),
        ({"mirror": {}}, "Did you mean `mirrors`"),
        ({"mirrors": {"endpoint": ["a.example"]}}, "indentation"),
        ({"mirrors": {"../etc": {}}}, "not a registry"),
        (mirror(endpoints=[]), r"mirrors\.docker\.io: .* `endpoint`"),
        (mirror(endpoint=["https://me:hunter2@r.example"]), "holds a login"),
        (mirror(endpoint=["a.example,b.example"]), r"endpoint\[0\]"),
        (mirror(endpoint=["r.example:99999"]), r"endpoint\[0\]"),
        (mirror(endpoint=["r.example"], rewrite={"^rancher/(.*)": "x/$1"}), "cannot rewrite"),
        (mirror(rewrite={"(.*)": "x/$1"}), "Add an `endpoint`"),
        (config(auth={"password:hunter2": None}), "space after the colon"),
        (config(auth={"password": "hunter2"}), "no `username`"),
        (config(auth={"username": "me", "password": 1234}), "Quote it"),
        (config(auth={"auth": "hunter2"}), "base64"),
        (config(tls={"ca_file": "ca.pem"}), "absolute"),
        (config(tls={"key_file": "/key"}), "no `cert_file`"),
        (config(tls={"insecure_skip_verify": "perhaps"}), "true or false"),
        ({"configs": {"*": {"auth": {"username": "me"}}}}, "no login for all"),
    ],
)
def test_faults_name_their_place_and_no_secret(document, said):
    with pytest.raises(SlipwayError, match=f"^registries.*{said}") as caught:
        parse(document, "registries")
    assert "hunter2" not in str(caught.value)


ANYTHING = st.none() | st.integers() | st.text("ar.:/[]*@1%", max_size=8) | st.lists(st.text("ar.:/1", max_size=6))
ENTRIES = st.dictionaries(st.sampled_from(["endpoint", "rewrite"]), ANYTHING, max_size=1)


@given(st.dictionaries(st.text("ar.:/*1", min_size=1, max_size=4), ENTRIES | ANYTHING, max_size=1), st.booleans())
def test_any_mirrors_give_files_inside_the_directory_or_a_message(mirrors, mirrors_only):
    with contextlib.suppress(SlipwayError):
        for path, text in hosts_files(parse({"mirrors": mirrors}, "registries"), "/d", mirrors_only).items():
            assert path.count("/") == 3
            assert "/../" not in path
            assert "host" in tomllib.loads(text)
