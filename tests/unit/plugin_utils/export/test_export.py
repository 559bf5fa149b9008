import base64
import hashlib
import os
from dataclasses import replace

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._export.kubeconfig import Export

ADMINS = ["slipway:admins"]
KEY = x509.new_key()
CA = x509.authority("ca", KEY)
CERTIFICATE = x509.issue(CA, KEY, x509.public_key(KEY), "admin", ADMINS)
URL = "https://192.0.2.11:6443"
THEIRS = """\
apiVersion: v1
kind: Config
preferences: {colors: true}
current-context: default
clusters:
- name: default
  cluster: {server: "https://other.example", insecure-skip-tls-verify: true}
contexts:
- name: default
  context: {cluster: default, user: default, namespace: "2024"}
users:
- name: default
  user:
    exec: {command: login, args: ["--port", "8000", "true"], env: null, provideClusterInfo: false}
"""


@pytest.fixture(autouse=True)
def main(tmp_path, monkeypatch):
    """The user's own kubeconfig."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "home/.kube/config"
    path.parent.mkdir(parents=True)
    path.write_text(THEIRS)
    return path


def export(path="", *, merge=False, context="ours", ca=CA, urls=(URL,)):
    return Export(path, "kubeconfig", "default", merge, context, list(urls), hashlib.sha256(ca.encode()).hexdigest())


def write(target):
    target.write(CA, CERTIFICATE, KEY)


@pytest.mark.parametrize(
    ("path", "written"), [("./out/lab.yaml", "out/lab.yaml"), ("", "home/.kube/slipway-default.yaml")]
)
def test_only_the_named_path_is_written(tmp_path, main, path, written):
    assert export(path).current_url() == ""
    write(export(path))
    assert {each for each in tmp_path.rglob("*") if each.is_file()} == {main, tmp_path / written}
    assert main.read_text() == THEIRS
    assert (tmp_path / written).stat().st_mode & 0o777 == 0o600
    assert export(path, urls=["https://192.0.2.12:6443", URL]).current_url() == URL
    assert export(path, urls=["https://192.0.2.12:6443"]).current_url() == ""


@pytest.mark.parametrize("saved", [THEIRS, THEIRS.replace("\n", "\r\n"), f"\ufeff# mine\n---\n{THEIRS}"])
def test_a_merge_touches_only_our_entries(main, saved):
    main.write_bytes(saved.encode())
    write(export(merge=True))
    write(export(merge=True))
    merged = yaml.safe_load(main.read_text())
    for section in ("clusters", "users", "contexts"):
        assert merged[section].pop(0)["name"] == "ours"
    assert merged == yaml.safe_load(THEIRS)


def test_a_merge_keeps_the_namespace_that_the_user_chose_and_a_link(main, tmp_path):
    main.rename(tmp_path / "real")
    main.symlink_to(tmp_path / "real")
    write(export(merge=True))
    main.write_text(main.read_text().replace("cluster: ours", "cluster: ours\n    namespace: work"))
    write(export(merge=True))
    assert main.is_symlink()
    assert yaml.safe_load(main.read_text())["contexts"][0]["context"]["namespace"] == "work"


@pytest.mark.parametrize("saved", ["", "\ufeff", "# nothing yet\r\n", "---\n", "kind: Config\nclusters: null\n"])
@pytest.mark.parametrize("merge", [False, True])
def test_an_empty_file_is_filled(main, saved, merge):
    main.write_bytes(saved.encode())
    write(export(str(main), merge=merge))
    document = yaml.safe_load(main.read_text())
    assert document["current-context"] == "ours"
    assert base64.b64decode(document["users"][0]["user"]["client-key-data"]).decode() == KEY


def test_another_clusters_file_or_context_is_never_overwritten(main):
    write(export("lab.yaml"))
    for target in (export(str(main)), export(merge=True, context="default"), export("lab.yaml", ca="another")):
        with pytest.raises(SlipwayError, match="belongs to another cluster"):
            write(target)
    assert main.read_text() == THEIRS


@pytest.mark.parametrize(
    "saved", ["all: {hosts: {}}\n", "- a\n", "clusters: [a]\n", "a: [\n", f"{THEIRS}---\n{THEIRS}"]
)
def test_a_file_that_is_no_kubeconfig_is_left_alone(main, saved):
    main.write_text(saved)
    with pytest.raises(SlipwayError, match=str(main)):
        write(export(merge=True))
    assert main.read_text() == saved


def test_a_home_that_cannot_be_written_is_a_fault_only_for_a_path_that_was_asked_for(monkeypatch, main):
    assert export().writable()
    assert not export(f"{main}/below-a-file").writable()
    assert not export(str(main.parent)).writable()
    # Modes do not hold root back.
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).startswith(os.environ["HOME"]))
    assert (export().writable(), export().optional) == (False, True)
    assert (export("~/lab.yaml").writable(), export("~/lab.yaml").optional) == (False, False)
    assert export("out/lab.yaml").writable()


@pytest.mark.parametrize(("days_left", "kept"), [(-0.01, False), (24, False), (26, True), (100, True), (102, False)])
def test_a_certificate_is_renewed_near_its_end_and_when_the_lifetime_has_shrunk(days_left, kept):
    day = 24 * 3600
    export("lab.yaml").write(
        CA, x509.issue(CA, KEY, x509.public_key(KEY), "admin", ADMINS, lifetime=days_left * day), KEY
    )
    assert bool(export("lab.yaml").current_url(100 * day)) == kept


def test_a_file_of_this_cluster_is_written_again_after_a_rotation():
    ours = replace(export("lab.yaml"), cluster_id="one")
    write(ours)
    assert ours.current_url() and not ours.current_url(groups=["slipway:admins:next"])
    assert not replace(ours, ca="rotated").current_url()
    with pytest.raises(SlipwayError, match="another cluster"):
        replace(ours, ca="rotated", cluster_id="two").existing()


def test_one_persons_file_is_never_overwritten_with_anothers():
    hers = replace(export("alice.yaml"), user="alice")
    hers.write(CA, x509.issue(CA, KEY, x509.public_key(KEY), "alice", ["slipway:user:1"]), KEY)
    write(export("admin.yaml"))
    assert hers.existing()
    for target in (export("alice.yaml"), replace(hers, user="bob"), replace(hers, path="admin.yaml")):
        with pytest.raises(SlipwayError, match="never overwritten"):
            write(target)


def test_a_context_starts_in_the_given_namespace_and_keeps_one_that_was_chosen(tmp_path):
    def namespace():
        return yaml.safe_load((tmp_path / "own.yaml").read_text())["contexts"][0]["context"]["namespace"]

    write(replace(export("own.yaml"), namespace="shop"))
    assert namespace() == "shop"
    write(replace(export("own.yaml"), namespace="other"))
    assert namespace() == "shop"
