import contextlib

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.credential_providers import look
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.credential_config import TOKEN_GATE, judge
from hypothesis import given
from hypothesis import strategies as st

PROVIDER = {
    "name": "helper",
    "apiVersion": "credentialprovider.kubelet.k8s.io/v1",
    "matchImages": ["*.corp.example:5000/team"],
    "defaultCacheDuration": "12h",
    "args": ["hunter2"],
    "env": [{"name": "KEY", "value": "hunter2"}],
}
TOKEN = {"serviceAccountTokenAudience": "registry", "requireServiceAccount": True, "cacheType": "Token"}


def text_of(*providers):
    head = {"apiVersion": "kubelet.config.k8s.io/v1", "kind": "CredentialProviderConfig"}
    return yaml.safe_dump({**head, "providers": [{**PROVIDER, **changes} for changes in providers]})


def found(text):
    programs = {"helper": True, "notes": False}
    return {"available": True, "bin_dir": "/bin.d", "config": "/c.yaml", "programs": programs, "text": text}


def faults(text, *rest):
    with pytest.raises(SlipwayError) as caught:
        judge(found(text), *rest)
    assert "hunter2" not in str(caught.value)
    return str(caught.value).splitlines()


@pytest.fixture
def host(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "helper").touch(0o755)
    (tmp_path / "config").write_text(text_of({}))
    return tmp_path


@pytest.mark.parametrize(
    ("bin_dir", "config", "reason"),
    [
        ("absent", "config", "absent does not exist"),
        ("config", "config", "not a directory"),
        ("bin", "absent", "absent does not exist"),
        ("bin", "bin", "is a directory"),
    ],
)
def test_a_missing_or_wrong_path_means_unavailable(host, bin_dir, config, reason):
    info, _ = judge(look(str(host / bin_dir), str(host / config)))
    assert (info["available"], info["providers"], info["kubelet_args"]) == (False, [], [])
    assert reason in info["reason"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_good_setup_gives_two_flags_and_no_secret(host, encoding):
    (host / "config").write_bytes(("# ours\n---\n" + text_of({}) + "---\n").replace("\n", "\r\n").encode(encoding))
    info, warnings = judge(look(str(host / "bin"), str(host / "config")))
    assert info["kubelet_args"] == [
        f"--image-credential-provider-bin-dir={host}/bin",
        f"--image-credential-provider-config={host}/config",
    ]
    assert ([provider["name"] for provider in info["providers"]], warnings) == (["helper"], [])
    assert "hunter2" not in str(info)


def test_only_executable_files_count_as_programs(host):
    (host / "bin" / "plain").touch(0o644)
    (host / "bin" / "directory").mkdir()
    programs = look(str(host / "bin"), str(host / "config"))["programs"]
    assert programs == {"helper": True, "plain": False, "directory": False}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"name": "absent"}, ".name: /bin.d/absent does not exist"),
        ({"name": "notes"}, ".name: /bin.d/notes is not an executable"),
        ({"name": "../helper"}, ".name: not a plain"),
        ({"apiVersion": "v1"}, ".apiVersion"),
        ({"matchImages": []}, ".matchImages"),
        ({"matchImages": [None]}, ".matchImages[0]"),
        ({"matchImages": "r.example"}, ".matchImages: this must be a list"),
        ({"matchImages": ["r.example:*"]}, ".matchImages[0]"),
        ({"matchImage": []}, ": `matchImage` is not a known key. Did you mean `matchImages`?"),
        ({"defaultCacheDuration": None}, ".defaultCacheDuration"),
        ({"defaultCacheDuration": "-1s"}, ".defaultCacheDuration"),
        ({"defaultCacheDuration": 0}, ".defaultCacheDuration: this must be text"),
        ({"args": [{"hunter2": 1}]}, ".args[0]: this must be text"),
        ({"env": [{"hunter2": "x"}]}, ".env[0]: only `name` and `value`"),
        ({"tokenAttributes": {**TOKEN, "cacheType": None}}, ".tokenAttributes.cacheType"),
        ({"tokenAttributes": {**TOKEN, "requireServiceAccount": None}}, ".tokenAttributes.requireServiceAccount"),
        (
            {"tokenAttributes": {**TOKEN, "optionalServiceAccountAnnotationKeys": ["a/b/c"]}},
            ".tokenAttributes.optional",
        ),
        ({"tokenAttributes": {**TOKEN, "optionalServiceAccountAnnotationKeys": ["a", "a"]}}, ".tokenAttributes.opt"),
        ({"tokenAttributes": TOKEN, "apiVersion": PROVIDER["apiVersion"] + "beta1"}, ".tokenAttributes: this needs v1"),
    ],
)
def test_each_fault_names_file_and_field_once(changes, said):
    (fault,) = faults(text_of(changes))
    assert fault.startswith(f"/c.yaml: providers[0]{said}")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# nothing\n", "is empty"),
        ("- hunter2\n", "must be a mapping"),
        (text_of(), "providers: there is none"),
        (text_of({}, {}), "listed twice"),
        (text_of({}) + "kind: CredentialProviderConfig\n", "a key is repeated"),
        (text_of({}) + "---\n" + text_of({}), "several documents"),
        ("---\n---\n" + text_of({}), "starts with an empty document"),
        (text_of({}).replace("value: hunter2", 'value: "hunter2'), "quote is never closed"),
    ],
)
def test_faults_of_the_whole_file(text, said):
    (fault,) = faults(text)
    assert said in fault


def test_faults_are_reported_together():
    assert len(faults(text_of({"name": "absent", "args": "x"}, {"matchImages": []}))) == 3


def test_token_attributes_depend_on_the_version():
    new, old = (text_of({"tokenAttributes": {**TOKEN, "cacheType": cache}}) for cache in ("Token", None))
    assert judge(found(new), "v1.34.3+k3s1")[0]["available"]
    assert judge(found(old), "1.33.4", {TOKEN_GATE: True})[0]["available"]
    assert "only from 1.34" in faults(new, "1.33.4", {TOKEN_GATE: True})[0]
    assert TOKEN_GATE in faults(old, "1.33.4")[0]
    assert "only from 1.33" in faults(old, "1.32")[0]
    assert "in quotes" in faults(new, 1.3)[0]


def test_patterns_that_match_nothing_are_warned_of():
    _, warnings = judge(found(text_of({"matchImages": ["r.example/*", "*.example", "https://r.example"]})))
    assert len(warnings) == 2


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*TOKEN, "name", 1]), inner, max_size=2)
    ),
    max_leaves=3,
)


@given(st.sampled_from([*PROVIDER, "tokenAttributes"]), ANYTHING)
def test_any_field_gives_a_result_or_a_message(key, value):
    with contextlib.suppress(SlipwayError):
        assert judge(found(text_of({key: value})))[0]["providers"][0]["name"] == "helper"
