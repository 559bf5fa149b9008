"""What a plan does about a host's lost files."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._model.own_state import Damage, declared, entry_for
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import NodeRecord
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import restore_source, snapshot
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

LAYOUT = Layout("/var/lib/slipway")
KEY = LAYOUT.key("encryption.json")
THREE = builders.cluster("s1", "s2", "s3", "a1")


def without(surveys, path, *names, **changes):
    damage = [Damage(path, True, entry_for(path, declared(LAYOUT)).remedy)]
    return builders.changed(surveys, *names, damage=damage, **changes)


def test_a_lost_key_comes_from_a_server_that_has_it_and_restarts_nothing():
    plan = builders.plan(without(THREE, KEY, "s1", "s2"), limit=["s1"])
    assert (plan.faults, plan.lead) == ([], "s3")
    assert not plan.cluster_steps[Task.KEYS_SHARE].spec.create
    assert KEY in plan.steps["s1"][Task.KEYS_RECEIVE].check_message
    assert not builders.components_of(plan, "s1")
    assert f"s2: {KEY} is missing. Run site.yml on this host." in plan.warnings


@pytest.mark.parametrize("names", [("s1",), ("s1", "s2", "s3")])
def test_a_key_that_no_server_has_is_named_and_never_made_anew(names):
    plan = builders.plan(without(builders.cluster(*names), KEY))
    assert [fault.host for fault in plan.faults if KEY in fault.problem] == list(names)
    assert not plan.cluster_steps


def test_a_single_server_that_has_lost_its_whole_directory_founds_no_new_cluster():
    lost = {"ca": "", "bootstrap": None, "bootstrapped": False, "wal": False}
    plan = builders.plan(without({"s1": builders.stopped(builders.cluster("s1")["s1"])}, KEY, **lost))
    assert KEY in builders.report(plan)
    assert not plan.cluster_steps


def test_a_snapshot_is_taken_on_a_server_that_has_every_key():
    assert list(snapshot.plan(builders.request(without(THREE, KEY, "s1"))).steps) == ["s2"]
    assert KEY in builders.report(snapshot.plan(builders.request(without(THREE, KEY, "s1"), limit=["s1"])))


def test_a_member_that_has_lost_its_data_rejoins_only_while_the_others_have_a_quorum():
    plan = builders.plan(without(THREE, LAYOUT.database, "s2", wal=False))
    assert (plan.faults, plan.groups["joiners"]) == ([], ["s2"])
    assert plan.steps["s2"][Task.JOIN_ANNOUNCE].spec.lost_files
    report = builders.report(builders.plan(without(THREE, LAYOUT.database, "s2", "s3", wal=False)))
    assert LAYOUT.database in report
    assert "Do not restart etcd" in report


def test_a_host_without_its_record_is_refused():
    lost = [replace(without(THREE, LAYOUT.restore)["a1"].damage[0], path=LAYOUT.record)]
    surveys = builders.changed(THREE, "a1", record=NodeRecord(), damage=lost, node_ca="", components={})
    assert [(fault.host, LAYOUT.record in fault.problem) for fault in builders.plan(surveys).faults] == [("a1", True)]


@pytest.mark.parametrize(("path", "component"), [(paths.KUBELET_SERVING, "kubelet"), (paths.CNI_CONFIG, "sync")])
def test_what_a_component_writes_at_its_start_comes_back_by_a_restart(path, component):
    identity = builders.plan(without(THREE, path, "a1")).steps["a1"][Task.IDENTITY].spec
    assert (identity.restart, identity.renew) == ([component], False)


@pytest.mark.parametrize("came_back_bare", [False, True])
def test_the_kubelet_of_a_deleted_node_registers_again(came_back_bare):
    view = THREE["s1"].cluster
    nodes = {name: node for name, node in view.nodes.items() if name != "a1"}
    if came_back_bare:
        nodes["a1"] = replace(view.nodes["a1"], unregistered=True)
    plan = builders.plan(builders.changed(THREE, "s1", "s2", "s3", cluster=replace(view, nodes=nodes)))
    restarts = {host: own[Task.IDENTITY].spec.restart for host, own in plan.steps.items() if Task.IDENTITY in own}
    assert restarts == {"a1": ["kubelet"]}


@pytest.mark.parametrize(("version", "refused"), [("3.5.30", False), ("3.6.5", True), ("3.9.0", True)])
def test_a_survivor_is_rescued_only_under_an_etcd_whose_log_is_known(version, refused):
    variables = {"slipway_versions": {"etcd": version}}
    surveys = {"s1": builders.stopped(builders.cluster("s1", "s2", "s3", variables=variables)["s1"])}
    asked = {**variables, "slipway_snapshot": "survivor", "slipway_confirm": "default"}
    plan = restore_source.plan(builders.request(surveys, asked))
    assert (f"has not been run with etcd {version}" in builders.report(plan), bool(plan.steps)) == (
        refused,
        not refused,
    )
