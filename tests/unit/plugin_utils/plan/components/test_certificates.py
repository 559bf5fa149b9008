"""slipway_certificate_lifetime, the end of a CA, and the plan of rotate_certs."""

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import lifetime
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Invalid
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import rotate_certs, site, status
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

DAY = 24 * 3600
VARIABLE = "slipway_certificate_lifetime"


@given(st.integers(0, 3000), st.integers(0, 99), st.integers(2, 999))
def test_a_lifetime_is_the_sum_of_its_parts(days, hours, minutes):
    assert (
        lifetime.seconds(lifetime.read(f" {days}d{hours}h{minutes}m\r\n")) == days * DAY + hours * 3600 + minutes * 60
    )


@given(st.text("0129.dhms+- \u0663", max_size=8) | st.integers() | st.booleans() | st.lists(st.just("1h")))
def test_any_value_is_refused_or_in_range(value):
    try:
        text = lifetime.read(value)
    except Invalid:
        return
    assert 120 <= lifetime.seconds(text) <= 3650 * DAY


@pytest.mark.parametrize(
    ("value", "words"),
    [(365, "no unit"), ("365", "not a duration"), ("1y", "90d"), ("1d-1h", "90d"), ("119s", "2m"), ("3651d", "3650d")],
)
def test_a_bad_lifetime_is_refused_before_any_change(value, words):
    plan = builders.plan(builders.fresh_hosts("s1"), {VARIABLE: value})
    assert VARIABLE in builders.report(plan) and words in builders.report(plan)
    assert not plan.steps


@pytest.mark.parametrize(("value", "seconds", "exported"), [("1.5h", 5400, DAY), ("30d", 30 * DAY, 30 * DAY)])
def test_the_lifetime_governs_servers_kubelets_and_the_exported_kubeconfig(value, seconds, exported):
    plan = builders.plan(builders.fresh_hosts("s1"), {VARIABLE: value})
    steps = plan.steps["s1"]
    leaves = [*steps[Task.CERTIFICATES].spec.leaves.values(), steps[Task.IDENTITY].spec.leaf]
    assert {leaf.lifetime for leaf in leaves} == {seconds}
    assert f"--cluster-signing-duration={seconds}s" in builders.text_of(plan, "s1", "kube-controller-manager")
    assert plan.cluster_steps[Task.KUBECONFIG].spec.leaf.lifetime == exported


def test_the_api_server_has_time_to_read_its_certificate_for_the_kubelets():
    leaves = builders.plan(builders.fresh_hosts("s1"), {VARIABLE: "2m"}).steps["s1"][Task.CERTIFICATES].spec.leaves
    assert {name: leaf.lifetime for name, leaf in leaves.items() if leaf.lifetime != 120} == {"kubelet-client": 720}


def test_a_year_spelled_out_changes_nothing():
    assert builders.plan(builders.cluster("s1"), {VARIABLE: "8760h"}).steps == {}


def with_ca_ending(days):
    surveys = builders.cluster("s1", "a1")
    surveys["s1"].expiry["etcd-ca.crt"] = builders.NOW + days * DAY
    return builders.request(surveys)


@pytest.mark.parametrize("operation", [site, status, rotate_certs])
def test_the_last_year_of_a_ca_is_announced(operation):
    assert operation.plan(with_ca_ending(366)).warnings == []
    plan = operation.plan(with_ca_ending(364))
    [warning] = plan.warnings or plan.summary["status"]["problems"]
    assert "etcd-ca.crt" in warning and "in 364 days" in warning
    assert not plan.faults


@pytest.mark.parametrize("operation", [site, rotate_certs])
def test_an_expired_ca_is_refused(operation):
    plan = operation.plan(with_ca_ending(-1))
    assert "etcd-ca.crt is valid until 2027-01-14, and has expired" in builders.report(plan)
    assert not plan.steps and not plan.cluster_steps


def test_rotation_keeps_to_the_limit_and_gives_tokens_to_agents_alone():
    surveys = builders.cluster("s1", "s2", "s3", "a1", "a2")
    plan = rotate_certs.plan(builders.request(surveys, {"slipway_serial": 2}, limit=["s2", "a1"]))
    assert (plan.groups["rotate_servers"], plan.groups["rotate_agents"], plan.serial) == (["s2"], ["a1"], "2")
    assert [bool(plan.steps[host][Task.RENEW_KUBELET].spec.token) for host in ("s2", "a1")] == [False, True]
    assert not rotate_certs.plan(builders.request(surveys, limit=["s2"])).cluster_steps


def test_rotation_needs_its_servers_to_work():
    surveys = builders.cluster("s1", "s2", "s3")
    plan = rotate_certs.plan(builders.request({**surveys, "s2": builders.stopped(surveys["s2"])}))
    assert [fault.host for fault in plan.faults] == ["s2"]
    assert not plan.steps
