"""From what the inventory declares to the objects and charts that a server is given."""

import base64
import hashlib
import io
import os
import tarfile
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import declared, loading, stored
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons.files import Files
from ansible_collections.slipway.k8s.plugins.plugin_utils._bundle import addons as bundled_addons
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Report
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.variables import Variables
from hypothesis import given
from hypothesis import strategies as st

URL = "https://files.example/app.yaml"
REMOTE = {"chart": "shop", "repo": "https://charts.example"}


def thing(kind, name, version="v1", namespace=None, **body):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def for_helm(kind, name, /, **spec):
    return thing(kind, name, "helm.cattle.io/v1", "kube-system", spec=spec)


def load(addons, extra=None, published=None, airgap_dir="", search="/nowhere"):
    def fetch(urls, limit):
        return [(published or {}).get(url, SlipwayError("HTTP 404.")) for url in urls]

    report = Report("s1")
    return loading.load(declared.every(addons, extra, report), Files([str(search)]), fetch, report, airgap_dir)


def clean(*arguments, **keywords):
    found = load(*arguments, **keywords)
    assert found.faults == []
    return {addon["name"]: addon for addon in found.listed}


def said(*arguments, **keywords):
    return " ".join(f"{fault.problem} {fault.remedy}" for fault in load(*arguments, **keywords).faults)


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))


def names(addon):
    return [body["metadata"]["name"] for body in addon["objects"]]


@pytest.mark.parametrize(
    "written",
    ["traefik, cilium", "- traefik\r\n- name: cilium\r\n", ["traefik", None, {"name": "cilium", "src": None}]],
)
def test_forms_of_the_list(written):
    assert list(clean(written)) == ["traefik", "cilium"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"src": "x"}, "It has no name"),
        ({"name": "Web", "src": "x"}, "lower-case"),
        ({"name": "cluster-dns", "src": "x"}, "slipway_dns"),
        ({"name": "web", "scr": "x"}, "Did you mean `src`?"),
        ({"name": "web", "src": "x", "url": URL}, "It has src and url"),
        ({"name": "web", "src": URL}, "Put it in `url`"),
        ({"name": "web", "url": "file:///etc/x"}, "not a URL"),
        ({"name": "web", "url": "https://[x/y"}, "not a URL"),
        ({"name": "web", "src": "x", "values": {"a": 1}}, "values cannot go with src"),
        ({"name": "web", **REMOTE, "version": 1.1}, "Quote it"),
        ({"name": "web", **REMOTE, "prune": True}, "neither safe nor all"),
        ({"name": "web", **REMOTE, "username": "me"}, "Give both"),
        ({"name": "web", **REMOTE, "ca": "-----BEGIN CERTIFICATE-----"}, "no certificate"),
        ({"name": "web", "chart": "bitnami/nginx"}, "add `repo`"),
        ({"name": "web", "url": URL}, "HTTP 404"),
        (thing("ConfigMap", "x"), "Put it under `content`"),
        ({"name": "web", "content": "<html>"}, "content, line 1: this is text"),
        ({"name": "web", "content": {"kind": "ConfigMap"}}, "has no apiVersion"),
        ({"name": "web", "content": thing("ConfigMap", 5)}, "metadata.name must be text"),
        ({"name": "web", "content": thing("Secret", "x", stringData={"pin": 1234})}, "is not text"),
        ({"name": "web", "content": thing("Secret", "x", data={"pin": "plain text"})}, "data.pin of Secret x"),
        ({"name": "web", "content": [thing("Pod", "x"), thing("Pod", "x", spec={})]}, "differs from that of web"),
        ({"name": "web", "content": "", "patches": {"kind": "A", "name": "b", "merge": {}}}, "there is no A b"),
        ({"name": "web", "content": for_helm("HelmChartConfig", "traefik")}, "fits no chart"),
        ({"name": "web", "content": for_helm("HelmChart", "x", **REMOTE, authSecret={"name": "y"})}, "username"),
        ({"name": "web", "content": for_helm("HelmChart", "x", chart="stable/x")}, "no chart that can be fetched"),
    ],
)
def test_a_fault_names_its_cause(entry, words):
    assert words in said([entry])


def test_two_addons_cannot_share_a_name_or_a_release():
    assert "also named traefik" in said(["traefik"], ["traefik.yaml"])
    assert "also in the addon a" in said([{"name": name, **REMOTE, "release": "one"} for name in "ab"])


def test_a_directory_is_read_as_k3s_reads_it(tmp_path):
    paths = ("b.yaml", "a/z.yml", "c.json", "d.txt", ".e.yaml", ".git/f.yaml", "g.yaml", "g.yaml.skip")
    write(tmp_path / "files/My_App", {path: thing("ConfigMap", Path(path).name) for path in paths})
    os.symlink(".", tmp_path / "files/My_App/loop")
    addon = clean(None, "My_App", search=tmp_path)["my-app"]
    assert names(addon) == ["z.yml", "b.yaml", "c.json"]
    assert addon["origins"][0] == "My_App/a/z.yml, line 1"


def test_the_limit_holds_for_all_files_together_before_any_is_read(tmp_path):
    for name in ("a.yaml", "b.yaml"):
        with (tmp_path / name).open("wb") as stream:
            stream.truncate(33 << 20)
    assert "b.yaml takes the addons past 64 MiB" in said({"name": "big", "src": str(tmp_path)})


def test_an_empty_file_does_not_empty_the_addon(tmp_path):
    write(tmp_path, {"failed.yaml": "\n", "meant.yaml": "# Nothing for now.\n"})
    assert "failed.yaml is empty" in said(None, "failed.yaml", search=tmp_path)
    assert clean(None, "meant.yaml", search=tmp_path)["meant"]["objects"] == []


def test_lists_are_opened():
    typed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "b"}}]}
    content = {"apiVersion": "v1", "kind": "List", "items": [thing("Pod", "a"), typed]}
    assert clean({"name": "x", "content": content})["x"]["objects"] == [thing("Pod", "a"), thing("ConfigMap", "b")]


def test_a_url_is_checked_and_patched():
    data = yaml.safe_dump(thing("ConfigMap", "a", data={"x": "1", "z": "2"})).encode()
    patch = {"kind": "ConfigMap", "name": "a", "merge": "data: {x: null, w: '3'}"}
    entry = {"name": "web", "url": URL, "checksum": hashlib.sha512(data).hexdigest().upper(), "patches": [patch]}
    assert clean([entry], published={URL: data})["web"]["objects"][0]["data"] == {"z": "2", "w": "3"}
    assert "checksum" in said([entry], published={URL: data + b"\n"})
    assert "holds no object" in said([{"name": "web", "url": URL}], published={URL: b""})


def test_secrets_are_known_unless_they_are_also_names():
    secret = thing("Secret", "postgresql", data={"a": "bG9uZy1lbm91Z2g="}, stringData={"user": "postgresql"})
    chart = {
        "name": "shop",
        **REMOTE,
        "username": "me",
        "password": "of-the-repo",
        "values": "db: {password: in-the-values}",
    }
    found = load([{"name": "db", "content": secret}, chart])
    assert set(found.secrets) == {"bG9uZy1lbm91Z2g=", "long-enough", "of-the-repo", "in-the-values"}


def test_a_chart_directory_is_packed_the_same_each_time_without_what_helm_ignores(tmp_path):
    files = ("Chart.yaml", "templates/a.yaml", "templates/.a.swp", "notes/x", "deep/notes", "deep/x.bak")
    write(tmp_path, {**dict.fromkeys(files, "x"), ".helmignore": "# rules\r\nnotes/\r\n*.bak\r\n"})
    archive = clean({"name": "own", "chart": str(tmp_path)})["own"]["chart"]["archive"]
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(archive))) as packed:
        kept = {name.removeprefix("chart/") for name in packed.getnames()}
    assert kept == {".helmignore", "Chart.yaml", "deep/notes", "templates/a.yaml"}
    os.utime(tmp_path / "Chart.yaml", (1, 1))
    assert clean({"name": "own", "chart": str(tmp_path)})["own"]["chart"]["archive"] == archive


def test_a_helm_chart_object_becomes_a_chart_between_what_it_needs_and_what_needs_it():
    values = {"valuesContent": "{a: 1, b: 1, c: 1}", "set": {"c": "true", r"d[1].e\.f": "1,2"}}
    content = [
        thing("Issuer", "own", "certs.example/v1"),
        for_helm("HelmChart", "shop", **REMOTE, **values, targetNamespace="shop", createNamespace=True, timeout="2m"),
        thing("Secret", "login", namespace="shop"),
        for_helm("HelmChartConfig", "shop", valuesContent="{b: 2, c: 2}"),
    ]
    found = clean({"name": "app", "content": content})
    assert list(found) == ["app", "helmchart-shop", "app-after-charts"]
    assert (names(found["app"]), names(found["app-after-charts"])) == (["shop", "login"], ["own"])
    chart = found["helmchart-shop"]
    assert (chart["namespace"], chart["timeout"], chart["chart"]["release"]) == ("shop", 120, "shop")
    assert chart["chart"]["values"] == {"a": 1, "b": 2, "c": True, "d": [None, {"e.f": "1,2"}]}


def test_a_helm_chart_config_reaches_the_catalogues_chart():
    found = clean([{"name": "x", "content": for_helm("HelmChartConfig", "traefik", values={"a": 1})}, "traefik"])
    assert (list(found), found["traefik"]["chart"]["values"]) == (["traefik"], {"a": 1})


def test_a_bundle_keeps_urls_and_names_images_and_then_stands_in_for_the_network(tmp_path):
    pod = thing("Pod", "a", spec={"containers": [{"image": "one"}], "initContainers": [{"image": "two"}]})
    helper = thing(
        "ConfigMap", "b", data={"pod": yaml.safe_dump({**pod, "spec": {"containers": [{"image": "three"}]}})}
    )
    addons = [{"name": "web", "url": URL}]
    variables = Variables(addons=addons, addon_runner="job", version="1.34.3")
    assert "not in slipway_airgap_dir" in said(addons, airgap_dir=str(tmp_path))
    assert not bundled_addons.needs_helm(variables)
    images = bundled_addons.gather(
        variables, tmp_path, "", lambda url, path: path.write_text(yaml.safe_dump([pod, helper]))
    )
    assert images[1:] == ["registry.k8s.io/kubectl:v1.34.3", "one", "two", "three"]
    assert "coredns" in images[0]
    assert names(clean(addons, airgap_dir=str(tmp_path))["web"]) == ["a", "b"]


def test_a_bundled_chart_is_found_by_its_version(tmp_path):
    entry = {"name": "shop", **REMOTE, "version": "1.0.0"}
    assert bundled_addons.needs_helm(Variables(addons=[{"name": "x", "content": for_helm("HelmChart", "x", **REMOTE)}]))
    (tmp_path / stored.FOLDER).mkdir()
    Path(stored.chart(tmp_path, entry)).write_bytes(b"\x1f\x8b")
    assert clean([entry], airgap_dir=str(tmp_path))["shop"]["chart"]["archive"] == "H4s="
    assert "shop 2.0.0 is not in" in said([{**entry, "version": "2.0.0"}], airgap_dir=str(tmp_path))


WORDS = st.sampled_from(["a", "traefik", "http://[", "oci://a/b", URL, "1.0", "", "\0", "a: b", "[", "List"])
KEYS = st.sampled_from([*declared.KEYS, "kind", "items", "merge", "set", "valuesContent", "targetNamespace"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(KEYS, ANYTHING, max_size=2), ANYTHING)
def test_any_declaration_gives_addons_or_faults(keys, anything):
    chart = for_helm("HelmChart", "x", **{**REMOTE, **keys})
    for addons in (anything, {"name": "x", **keys}, {"name": "x", **REMOTE, **keys}, {"name": "x", "content": chart}):
        assert load(addons, anything).complete


@pytest.mark.parametrize("saved", [b"\xff\xfe", b"\xef\xbb\xbf\r\n", b"---\n"])
def test_a_file_with_only_marks_is_empty_too(tmp_path, saved):
    (tmp_path / "failed.yaml").write_bytes(saved)
    assert "failed.yaml is empty" in said(None, "failed.yaml", search=tmp_path)
