import json
import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import version_table
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

PAGE = (Path(__file__).parents[4] / "docs/reference/versions.md").read_text()
GATE = "AnonymousAuthConfigurableEndpoints=true"


def plan(version="1.34.3", config=None, *, cgroup_v2=True, **versions):
    variables = {"slipway_version": version, "slipway_versions": versions, "slipway_server_config": config}
    surveys = {name: builders.fresh(name, cgroup_v2=cgroup_v2) for name in ("s1", "a1")}
    found = builders.plan(surveys, variables)
    # The end of support has tests of its own.
    found.warnings = [warning for warning in found.warnings if "that this run installs" not in warning]
    return found


def file_of(found, component, ending):
    [file] = [file for file in builders.components_of(found, "s1")[component].files if file.path.endswith(ending)]
    return file.content


@pytest.mark.parametrize(
    ("version", "pause", "coredns"),
    [
        ("1.31.9", "3.10", "v1.11.3"),
        ("1.32.0", "3.10", "v1.11.3"),
        ("1.33.4", "3.10", "v1.12.0"),
        ("1.34.3", "3.10.1", "v1.12.1"),
        ("1.35.0", "3.10.1", "v1.13.1"),
        ("1.36.4", "3.10.2", "v1.14.2"),
        ("1.37.1", "3.10.2", "v1.14.6"),
    ],
)
def test_a_known_version_gets_its_images_and_no_warning(version, pause, coredns):
    found = plan(version)
    assert (found.faults, found.warnings) == ([], [])
    assert f'"registry.k8s.io/pause:{pause}"' in builders.text_of(found, "a1", "containerd")
    assert f"registry.k8s.io/coredns/coredns:{coredns}" in repr(found.cluster_steps[Task.ADDONS].spec)
    assert f"| {version.rpartition('.')[0]} | {pause} | {coredns} |" in PAGE


def test_the_page_has_a_row_for_every_version_in_the_tables():
    rows = {(int(major), int(minor)) for major, minor in re.findall(r"^\| (\d)\.(\d+) \|", PAGE, re.MULTILINE)}
    assert rows == {*version_table.KUBERNETES, *version_table.ETCD}


@pytest.mark.parametrize(("version", "needed"), [("1.31.9", True), ("1.32.0", False), ("1.37.0", False)])
def test_only_1_31_has_the_gate_and_the_conntrack_program(version, needed):
    found = plan(version)
    assert (GATE in builders.text_of(found, "s1", "kube-apiserver")) == needed
    assert ("conntrack" in found.steps["a1"][Task.PROVISION].spec.packages) == needed


@pytest.mark.parametrize(
    ("version", "cgroup_v2", "told"),
    [("1.34.3", False, False), ("1.35.0", True, False), ("1.35.0", False, True), ("1.37.0", False, True)],
)
def test_from_1_35_the_kubelet_is_told_to_accept_cgroup_v1(version, cgroup_v2, told):
    found = plan(version, cgroup_v2=cgroup_v2)
    assert json.loads(file_of(found, "kubelet", "kubelet.json")).get("failCgroupV1") is (False if told else None)
    assert any("cgroup v1" in warning for warning in found.warnings) == told


@pytest.mark.parametrize(
    ("version", "keys"),
    [
        ("3.5.16", {"experimental-initial-corrupt-check": True}),
        ("3.6.14", {"feature-gates": "InitialCorruptCheck=true"}),
        ("3.7.1", {"feature-gates": "InitialCorruptCheck=true"}),
    ],
)
def test_etcd_checks_for_corruption_in_the_words_of_its_version(version, keys):
    found = plan(etcd=version)
    config = yaml.safe_load(file_of(found, "etcd", "/config"))
    assert {key: value for key, value in config.items() if key.startswith(("experimental-", "feature-"))} == keys
    assert found.warnings == []


@pytest.mark.parametrize(
    ("option", "argument", "last", "first"),
    [
        ("kubelet-arg", "pod-infra-container-image=r.example/pause:3", {"version": "1.34.3"}, {"version": "1.35.0"}),
        ("kubelet-arg", "pod-infra-container-image=r.example/pause:3", {"version": "1.31.0"}, {"version": "1.38.0"}),
        ("kubelet-arg", "--containerd=/run/c.sock", {"version": "1.36.0"}, {"version": "1.37.0"}),
        ("kubelet-arg", "storage-driver-db=x", {"version": "1.36.0"}, {"version": "1.37.0"}),
        ("kube-controller-manager-arg", "concurrent-service-syncs=2", {"version": "1.36.0"}, {"version": "1.37.0"}),
        ("etcd-arg", "experimental-initial-corrupt-check=true", {"etcd": "3.5.16"}, {"etcd": "3.6.0"}),
        ("etcd-arg", "experimental-watch-progress-notify-interval=5s", {"etcd": "3.6.14"}, {"etcd": "3.7.0"}),
    ],
)
def test_an_argument_is_refused_once_its_version_lacks_it(option, argument, last, first):
    assert plan(config={option: [argument]}, **last).faults == []
    refused = plan(config={option: [argument]}, **first)
    [fault] = refused.faults
    assert fault.host == "s1"
    assert f"{option} {argument.lstrip('-').partition('=')[0]} cannot be used with" in fault.problem


def test_an_argument_that_only_begins_like_a_removed_one_passes():
    config = {"kubelet-arg": ["container-log-max-files=3", "housekeeping-interval=20s"]}
    assert plan("1.37.0", config).faults == []


def test_an_upgrade_is_refused_before_any_change_for_a_removed_argument():
    variables = {"slipway_config": {"kubelet-arg": ["pod-infra-container-image=r.example/pause:3"]}}
    surveys = builders.cluster("s1", "a1", variables=variables)
    refused = builders.plan(surveys, {**variables, "slipway_version": "1.35.0"})
    assert [fault.remedy for fault in refused.faults] == ["Use pause-image."] * 2


def test_a_newer_kubernetes_is_set_up_like_the_last_known_with_a_warning():
    found = plan("1.40.0", containerd="2.1.9")
    [warning] = found.warnings
    assert "Kubernetes 1.40.0 is newer than any that this Slipway knows, and is set up like 1.37" in warning
    assert "pause:3.10.2" in builders.text_of(found, "s1", "containerd")


def test_kubernetes_1_38_warns_of_containerd_1():
    assert any("containerd 2.0 or later" in warning for warning in plan("1.38.0", containerd="1.7.30").warnings)


@pytest.mark.parametrize(("version", "given"), [("1.37.0", True), ("1.38.0", False)])
def test_from_1_38_the_kubelet_is_given_no_cgroup_driver(version, given):
    assert ("cgroupDriver" in file_of(plan(version), "kubelet", "kubelet.json")) == given


def test_a_newer_etcd_gets_a_warning_on_the_servers_alone():
    [warning] = plan(etcd="3.8.0").warnings
    assert warning.startswith("s1: etcd 3.8.0 is newer")
