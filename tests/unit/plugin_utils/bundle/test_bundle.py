"""The bundle, filled from a mirror on disk by a stand-in for crane."""

import hashlib
import json
import os
import sys
import tarfile
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import image_names
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from ansible_collections.slipway.k8s.plugins.module_utils._steps.images import names_in
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons.files import Files
from ansible_collections.slipway.k8s.plugins.plugin_utils._bundle import build, catalogue
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import releases
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

CRANE = """\
import json, os, pathlib, sys
source, layout = sys.argv[-2], pathlib.Path(sys.argv[-1])
logins = pathlib.Path(os.environ.get("DOCKER_CONFIG", "/none"), "config.json")
with open(pathlib.Path(__file__).with_name("calls"), "a") as calls:
    print(*sys.argv[1:-1], os.environ.get("https_proxy"), logins.exists() and logins.read_text(), file=calls)
if "down.example" in source or "absent" in source:
    sys.exit("no such image")
architecture = "arm64" if "--platform=linux/arm64" in sys.argv and "only-amd64" not in source else "amd64"
(layout / "blobs/sha256").mkdir(parents=True)
(layout / "blobs/sha256/c").write_text(json.dumps({"architecture": architecture}))
(layout / "blobs/sha256/m").write_text(json.dumps({"config": {"digest": "sha256:c"}}))
(layout / "index.json").write_text(json.dumps({"manifests": [{"mediaType": "m", "digest": "sha256:m", "size": 1}]}))
"""
KUBELET = "dl.k8s.io/release/v1.36.4/bin/linux/amd64/kubelet"


class Site:
    def __init__(self, directory):
        self.root, self.mirror, self.calls = directory / "bundle", directory / "mirror", directory / "calls"
        (directory / "crane").write_text(f"#!{sys.executable} -IS\n{CRANE}")
        (directory / "crane").chmod(0o755)
        for machine in ("x86_64", "aarch64"):
            survey = Survey(architecture=machine, glibc="2.36")
            for each in releases.downloads(releases.DEFAULTS, survey, "/", server=True, runtime=True, cni_bin=""):
                file, sums = (self.mirror / url[1:] for url in (each.url, each.checksum_url))
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(each.url)
                with sums.open("a") as listing:
                    print(hashlib.sha256(file.read_bytes()).hexdigest(), file.name, file=listing)

    def fill(self, check_mode=False, **variables):
        settings = resolve("s1", "server", {"slipway_mirror": self.mirror.as_uri(), **variables}, {}, {})
        assert not settings.faults
        outcome = build.fill(self.root, settings, [("server", settings)], Files(), check_mode)
        self.warnings = outcome.notices
        return outcome.changes

    def plan(self, variables=None, **survey):
        found = builders.fresh("s1", bundle=catalogue.survey(str(self.root)), **survey)
        return builders.plan({"s1": found}, {"airgap_dir": str(self.root), **(variables or {})})


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return Site(tmp_path)


def test_a_filled_bundle_serves_a_plan_that_names_no_url(site):
    said = site.fill(check_mode=True)
    assert not site.root.exists()
    assert set(site.fill()) <= set(said)
    plan = site.plan(
        {"slipway_mirror": "https://mirror.example"}, lacking_packages={"haproxy": "haproxy", "rclone": "rclone"}
    )
    steps = plan.steps["s1"]
    assert "mirror.example" not in repr(steps[Task.PROVISION].spec)
    for each in (*steps[Task.PROVISION].spec.downloads, *steps[Task.IMAGES].spec.bundled_images):
        assert hashlib.sha256((site.root / each.bundled).read_bytes()).hexdigest() == each.sha256
    for each in steps[Task.IMAGES].spec.bundled_images:
        with (site.root / each.bundled).open("rb") as archive:
            assert names_in(archive) == [each.name]
    assert "coredns" in steps[Task.IMAGES].check_message
    assert [warning for warning in plan.warnings if "not in the bundle: haproxy. " in warning]


def test_a_second_run_needs_no_source_and_a_damaged_file_is_saved_again(site):
    site.fill()
    site.calls.unlink()
    away = site.mirror.rename(site.mirror.with_name("away"))
    assert site.fill() == []
    away.rename(site.mirror)
    (site.root / KUBELET).write_text("damaged")
    assert site.fill() == [f"save {KUBELET}", f"write {catalogue.NAME}"]
    assert not site.calls.exists()


def test_an_unfinished_bundle_is_refused_and_resumed(site):
    with pytest.raises(SlipwayError, match=r"(?s)Cannot save docker.io/library/absent:latest.*no such image"):
        site.fill(slipway_bundle_images="absent")
    assert "unfinished" in builders.report(site.plan())
    assert not list(site.root.rglob("*.partial"))
    assert [change for change in site.fill(slipway_packaged=[]) if change.startswith("save")] == []
    assert site.plan().faults == []


def test_a_bundle_has_the_packaged_images_and_only_warns_of_one_that_cannot_be_had(site):
    site.fill(slipway_traefik={"image": "r.example/absent:1"})
    [warning] = site.warnings
    assert "lacks the amd64 image of traefik" in warning
    assert site.plan().faults == []
    site.fill()
    names = " ".join(each.name for each in site.plan().steps["s1"][Task.IMAGES].spec.bundled_images)
    assert "library/traefik:" in names and "metrics-server/metrics-server:" in names and not site.warnings


def test_what_a_bundle_lacks_is_a_fault(site):
    assert "does not exist" in builders.report(site.plan())
    site.fill()
    assert "s1: airgap_dir: The bundle lacks dl.k8s.io/release/v1.34.2/" in builders.report(
        site.plan({"slipway_version": "1.34.2"})
    )
    assert "lacks the image r.example/pause:1" in builders.report(
        site.plan({"slipway_config": {"pause-image": "r.example/pause:1"}})
    )
    assert "not the pinned one" in builders.report(site.plan({"slipway_checksums": {"kubelet": "a" * 64}}))
    assert "Add arm64 to slipway_architectures" in builders.report(site.plan(architecture="aarch64"))
    site.fill(slipway_architectures="aarch64")
    assert site.plan(architecture="aarch64").faults == site.plan().faults == []
    assert "containerd-static" in builders.report(site.plan(glibc="2.28"))
    (site.root / KUBELET).unlink()
    assert f"lacks {KUBELET}." in builders.report(site.plan())


def test_a_directory_of_k3s_files_is_refused_by_name(site):
    site.root.mkdir()
    (site.root / "k3s-airgap-images-amd64.tar.zst").touch()
    assert "k3s's files (k3s-airgap-images-amd64.tar.zst)" in builders.report(site.plan())
    with pytest.raises(SlipwayError, match="k3s's files"):
        site.fill()


def test_the_bundles_sums_are_pins_and_a_wrong_pin_stops_it(site):
    site.fill()
    pins = (site.root / "SHA256SUMS").read_text()
    assert site.fill(slipway_checksums=pins) == []
    with pytest.raises(SlipwayError, match=r"checksum of .*kubelet is wrong.*slipway_checksums"):
        site.fill(slipway_checksums={"kubelet": "a" * 64})


def test_images_follow_the_mirrors_logins_and_proxy(site):
    registries = {
        "mirrors": {"*": {"endpoint": ["down.example", "http://cache.example:5000/v2/hub"]}},
        "configs": {"cache.example:5000": {"auth": {"username": "me", "password": "hunter2"}}},
    }
    site.fill(slipway_registries=registries, slipway_env={"HTTPS_PROXY": "http://proxy.example"})
    first, second = site.calls.read_text().splitlines()[:2]
    assert first.endswith("linux/amd64 down.example/pause:3.10.2 http://proxy.example False")
    assert "--insecure cache.example:5000/hub/pause:3.10.2" in second
    assert second.endswith('{"auths": {"cache.example:5000": {"auth": "bWU6aHVudGVyMg=="}}}')


def test_with_mirrors_only_the_registry_itself_is_not_asked(site):
    registries = {"mirrors": {"registry.k8s.io": {"endpoint": ["down.example"]}}}
    with pytest.raises(SlipwayError, match="Cannot save"):
        site.fill(slipway_registries=registries, slipway_config={"disable-default-registry-endpoint": True})
    assert "registry.k8s.io" not in site.calls.read_text()


def test_an_image_for_another_architecture_is_refused(site):
    with pytest.raises(SlipwayError, match="built for amd64 only"):
        site.fill(slipway_architectures=["arm64"], slipway_bundle_images=["only-amd64"])


def test_an_image_is_saved_the_same_every_time(site):
    site.fill()
    archive = next(site.root.glob("images/amd64/*pause*"))
    with tarfile.open(archive) as opened:
        assert {(member.mtime, member.uid) for member in opened} == {(0, 0)}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("r.example:5000/a/b", "r.example:5000/a/b:latest"),
        ("quay.io/a/b:v1@sha256:0f", "quay.io/a/b@sha256:0f"),
    ],
)
def test_an_image_gets_the_name_that_containerd_looks_for(written, name):
    assert image_names.canonical(written) == name


JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.text("a./", max_size=4),
    lambda inner: st.dictionaries(st.text("a./", max_size=4), inner, max_size=2),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(["files", "images", "unpublished", "format"]), JSON))
def test_any_catalogue_gives_paths_inside_the_bundle_or_a_message(document):
    try:
        found = catalogue.parse(json.dumps({"format": 1, **document}).encode(), "it")
    except SlipwayError:
        return
    for path in (*found.files, *(path for own in found.images.values() for path in own.values())):
        assert os.path.normpath(f"/bundle/{path}").startswith("/bundle/")


def test_an_upgrade_is_staged_from_the_bundle(site):
    site.fill()
    old = {"slipway_versions": {"runc": "1.4.2"}}
    survey = replace(builders.cluster("s1", variables=old)["s1"], bundle=catalogue.survey(str(site.root)))
    plan = builders.plan({"s1": survey}, {"airgap_dir": str(site.root), "slipway_versions": {"runc": "1.4.3"}})
    spec = plan.steps["s1"][Task.PROVISION].spec
    (staged,) = (each for each in spec.downloads if "/v1.4.3/" in each.bundled)
    assert staged.sha256 == hashlib.sha256((site.root / staged.bundled).read_bytes()).hexdigest()
    assert spec.bundle == str(site.root)
