"""Sources of images that are accepted, and would fail later or silently."""

import io
import json
import tarfile
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.http import shown
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Bundle
from ansible_collections.slipway.k8s.plugins.module_utils._steps.images import names_in
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import declared, loading
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons.files import Files
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons.pod_images import images_in
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Report
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from unit.support import builders


@pytest.mark.parametrize(("written", "names"), [("own.example/tool:1", ["own.example/tool:1"]), ("latest", [])])
def test_an_archive_with_only_the_standard_annotation_is_pinned_too(written, names):
    index = json.dumps({"manifests": [{"annotations": {"org.opencontainers.image.ref.name": written}}]}).encode()
    stream, member = io.BytesIO(), tarfile.TarInfo("index.json")
    member.size = len(index)
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(member, io.BytesIO(index))
    assert names_in(stream) == names


@pytest.mark.parametrize(
    ("host", "login", "said"),
    [
        ("hub.example", {"username": "u", "password": "canary-2"}, ["not sent to the endpoint hub.example:5443"]),
        ("hub.example:5443", {"username": "u"}, ["a username and no password"]),
        ("hub.example:5443", {"username": "u", "password": "canary-2"}, []),
    ],
)
def test_a_login_that_cannot_work_is_named(host, login, said):
    registries = {"mirrors": {"docker.io": {"endpoint": ["hub.example:5443"]}}, "configs": {host: {"auth": login}}}
    warnings = builders.plan(builders.fresh_hosts("s1"), {"slipway_registries": registries}).warnings
    assert len(warnings) == len(said)
    assert all(words in warning for words, warning in zip(said, warnings))


def test_an_addons_image_that_the_bundle_lacks_is_named():
    containers = [{"name": "a", "image": "busybox"}, {"name": "b", "image": "nginx:1.29"}]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": containers}}
    report = Report("s1")
    addons = loading.load(
        declared.every([{"name": "web", "content": pod}], None, report), Files(), lambda *_: [], report
    )
    bundle = Bundle(root="/bundle", images={"amd64": {"docker.io/library/busybox:latest": "b.tar"}})
    asked = builders.request({"s1": builders.fresh("s1", bundle=bundle)}, {"slipway_airgap_dir": "/bundle"})
    assert "The addons name nginx:1.29, which the bundle lacks" in " ".join(
        site.plan(replace(asked, addons=addons)).warnings
    )


def test_a_malformed_config_map_is_left_for_the_api_to_name():
    assert list(images_in({"kind": "ConfigMap", "data": "key:value"})) == []


def test_a_token_in_a_query_is_not_shown():
    assert shown("https://user:canary-1@git.example/x.yaml?private_token=canary-2") == "https://git.example/x.yaml"


def test_a_host_that_joins_in_a_minor_step_needs_the_old_programs_in_the_bundle():
    bundle = Bundle(root="/bundle", images={"amd64": {}})
    surveys = {**builders.cluster("s1", variables={"slipway_version": "1.33.4"}), **builders.fresh_hosts("a1")}
    surveys = builders.changed(surveys, bundle=bundle)
    faults = builders.plan(surveys, {"slipway_version": "1.34.3", "slipway_airgap_dir": "/bundle"}).faults
    assert {fault.host for fault in faults if "v1.33.4" in fault.problem} == {"a1"}
