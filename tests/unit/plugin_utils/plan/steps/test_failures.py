"""What the plan does so that one server's failure leaves the others no worse."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._components import prerequisites
from ansible_collections.slipway.k8s.plugins.module_utils._model.own_state import declared, entry_for
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import RestoreMarker
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import CheckedSnapshot, SnapshotSource
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import restore
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders, roles

SERVERS = ("s1", "s2", "s3")


@pytest.fixture(scope="module")
def surveys():
    return builders.cluster(*SERVERS, "a1")


def restoring(surveys):
    snapshot = CheckedSnapshot(SnapshotSource("server", "/it", "it"), surveys["s1"].record.cluster, builders.CA, "sum")
    asked = {"slipway_snapshot": "it", "slipway_confirm": "default"}
    plan = restore.plan(builders.request(builders.changed(surveys, "s2", snapshot=snapshot), asked))
    assert plan.faults == []
    return plan


def test_a_member_that_is_down_alone_is_awaited_after_the_others_repairs(surveys):
    without_api = builders.with_state(surveys["s1"], "kube-apiserver", active=False, healthy=False)
    steps = builders.plan({**surveys, "s1": without_api, "s3": builders.stopped(surveys["s3"])}).steps
    assert {Task.CONTROL_PLANE_START, Task.CONTROL_PLANE_WAIT} <= set(steps["s1"])
    assert {Task.ETCD_START, Task.MEMBER_WAIT} <= set(steps["s3"])
    assert not {Task.ETCD_WAIT, Task.CONTROL_PLANE_WAIT} & set(steps["s3"])


def test_without_a_quorum_etcd_is_awaited_first(surveys):
    steps = builders.plan({**surveys, **{name: builders.stopped(surveys[name]) for name in SERVERS}}).steps
    assert all(Task.ETCD_WAIT in steps[name] and Task.MEMBER_WAIT not in steps[name] for name in SERVERS)


def test_a_restore_moves_no_data_once_a_server_has_failed(surveys):
    steps = restoring(surveys).steps
    assert steps["s2"][Task.RESTORE_BEGIN].requires == SERVERS
    assert all(steps[name][Task.RESTORE_SET_ASIDE].requires == SERVERS for name in surveys)
    assert [name for name in surveys if Task.RESTORE_RESUME in steps[name]] == list(SERVERS)
    assert "kube-apiserver" in steps["s1"][Task.RESTORE_RESUME].spec.components
    assert roles.steps_of("restore")[-3:] == (Task.RESTORE_BEGIN, Task.RESTORE_RESUME, Task.RESTORE_SET_ASIDE)


def test_old_members_are_not_started_after_an_earlier_restore_has_moved_data(surveys):
    cut = replace(surveys["s2"], restore=RestoreMarker(paths.RESTORE_UNDER_WAY, "it", ""))
    assert not [steps for steps in restoring({**surveys, "s2": cut}).steps.values() if Task.RESTORE_RESUME in steps]


@pytest.mark.parametrize("executor", ["systemd", "static_pod"])
def test_the_files_that_a_restart_insists_on_are_ones_that_site_puts_back_or_names(executor):
    plan = builders.plan(builders.fresh_hosts("s1", "a1"), {"slipway_executor": executor})
    layout = Layout("/var/lib/slipway")
    components = [each for host in ("s1", "a1") for each in builders.components_of(plan, host).values()]
    needed = {path for component in components for path in prerequisites.files_read_by(layout, component)}
    assert {layout.key("encryption.json"), layout.node_ca, paths.NODE_TOOL} <= needed
    assert [path for path in needed if not entry_for(path, declared(layout))] == []
