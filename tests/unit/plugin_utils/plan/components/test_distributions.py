"""Plans for systems that the lab does not have, from surveys written to match them."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import SelinuxLabels
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

RHEL_9 = {"package_manager": "dnf", "selinux": "enforcing", "glibc": "2.34", "network_manager": True}
UBUNTU = {
    "apparmor": True,
    "resolvers": {"/etc/resolv.conf": ["127.0.0.53"], "/run/systemd/resolve/resolv.conf": ["192.0.2.1"]},
}
LABELS_PODS = "enable_selinux = true"


def new(system, **config):
    return builders.plan({"s1": builders.fresh("s1", **system)}, {"slipway_config": config})


def joined(system, **config):
    return builders.converged(builders.request({"s1": builders.fresh("s1", **system)}, {"slipway_config": config}))


def provision(plan):
    return plan.steps["s1"][Task.PROVISION].spec


def restarts(plan):
    return Task.RESTART in plan.steps.get("s1", {})


@pytest.mark.parametrize("mode", ["enforcing", "permissive"])
def test_a_new_rhel_host_gets_the_policy_and_labels_its_pods(mode):
    plan = new({**RHEL_9, "selinux": mode}, **{"data-dir": "/srv/node"})
    assert {"container_policy", "semodule"} <= set(provision(plan).packages)
    assert provision(plan).selinux == SelinuxLabels(runtime="/srv/node/agent/containerd", cni_bin="/opt/cni/bin")
    assert LABELS_PODS in builders.text_of(plan, "s1", "containerd")
    assert (plan.faults, plan.warnings) == ([], [])


def test_haproxy_stays_out_of_the_domain_that_would_deny_it_our_ports():
    assert "ExecStart=/usr/bin/env /usr/sbin/haproxy" in builders.text_of(new(RHEL_9), "s1", "balancer")


@pytest.mark.parametrize("config", [{"selinux": False}, {"disable-selinux": True}])
def test_the_option_overrules_the_host_but_files_are_still_labelled(config):
    plan = new(RHEL_9, **config)
    assert LABELS_PODS not in builders.text_of(plan, "s1", "containerd")
    assert provision(plan).selinux
    assert any("SELinux is enforcing on the host" in warning for warning in plan.warnings)


def test_debian_has_no_container_selinux_to_install():
    packages = provision(new({"selinux": "permissive"})).packages
    assert "semodule" in packages
    assert "container_policy" not in packages


@pytest.mark.parametrize(("mode", "warned"), [("enforcing", True), ("permissive", False)])
def test_enforcing_debians_policy_gets_a_warning(mode, warned):
    assert any("Make it permissive" in warning for warning in new({"selinux": mode}).warnings) == warned


def test_ubuntu_gets_the_apparmor_parser_and_nothing_of_selinux():
    plan = new(UBUNTU)
    assert {"apparmor_parser", "semodule"} & set(provision(plan).packages) == {"apparmor_parser"}
    assert not provision(plan).selinux
    runtime = builders.text_of(plan, "s1", "containerd")
    assert "enable_selinux = false disable_apparmor = false" in runtime
    assert "/run/systemd/resolve/resolv.conf" in builders.text_of(plan, "s1", "kubelet")


def test_a_second_run_on_rhel_is_quiet():
    plan = builders.plan(joined(RHEL_9))
    assert (plan.steps, plan.warnings) == ({}, [])


def test_a_host_that_is_rebooted_into_selinux_is_followed():
    surveys = builders.changed(joined({}), selinux="enforcing")
    plan = builders.plan(surveys)
    assert provision(plan).selinux
    assert LABELS_PODS in builders.text_of(plan, "s1", "containerd")


@pytest.fixture
def joined_unconfined():
    """As a release that labelled nothing left a RHEL host."""
    surveys = joined(RHEL_9, selinux=False)
    del surveys["s1"].stamps["provision"]
    return builders.changed(surveys, record=replace(surveys["s1"].record, follows_selinux=None))


def test_a_node_that_joined_unconfined_stays_so(joined_unconfined):
    for _ in range(2):
        plan = builders.plan(joined_unconfined)
        assert not provision(plan).selinux
        assert "container_policy" not in provision(plan).packages
        assert not restarts(plan)
        assert any("Set selinux: true" in warning for warning in plan.warnings)
        joined_unconfined = builders.changed(joined_unconfined, record=provision(plan).record)


def test_until_the_option_asks(joined_unconfined):
    plan = builders.plan(joined_unconfined, {"slipway_config": {"selinux": True}})
    assert provision(plan).selinux
    assert provision(plan).record.follows_selinux
    assert restarts(plan)
