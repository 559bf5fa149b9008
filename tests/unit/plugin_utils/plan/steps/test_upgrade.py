"""The plan of an upgrade, from each state that a run can leave."""

import copy
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import status_text
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import status
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.inputs import output_of
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support.builders import cluster, components_of, fresh_hosts, plan, report, request, stopped

NAMES = ("s1", "s2", "s3", "a1")
SERVERS = NAMES[:3]
CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
OLD, PATCH, NEW = "1.33.4", "1.33.5", "1.34.3"
BEFORE = {"etcd": "3.5.16", "containerd": "1.7.24", "runc": "1.1.15", "cni": "1.1.1"}


def at(version, **packages):
    return {"slipway_version": version, "slipway_versions": {**BEFORE, **packages}}


@pytest.fixture(scope="module")
def built():
    return cluster(*NAMES, variables=at(OLD))


def moved(surveys, variables, hosts, components=None):
    """These components run at other versions, and no record says so yet."""
    surveys, later = copy.deepcopy(surveys), cluster(*surveys, variables=variables)
    for host in hosts:
        states = later[host].components
        surveys[host].components.update({name: states[name] for name in components or states})
    return surveys


def cordon(surveys, name, by):
    nodes = surveys["s1"].cluster.nodes
    nodes[name] = replace(nodes[name], cordoned=True, cordoned_by=by)


def names(step):
    return [component.name for component in step.spec.components]


def having(found, step):
    return [host for host, steps in found.steps.items() if step in steps]


def test_a_minor_step_stages_then_moves_the_control_plane_then_drains_and_records_last(built):
    found = plan(built, at(NEW, etcd="3.5.21"))
    steps = found.steps["s1"]
    assert list(steps) == [
        Task.PROVISION,
        Task.UPGRADE_SNAPSHOT,
        Task.RESTART,
        Task.UPGRADE_DRAIN,
        Task.UPGRADE_GIVE_BACK,
        Task.UPGRADE,
        Task.UPGRADE_RESUME,
        Task.TIDY,
        Task.RECORD,
    ]
    assert (having(found, Task.UPGRADE_SNAPSHOT), having(found, Task.UPGRADE_DRAIN)) == (["s1"], list(NAMES))
    assert set(CONTROL_PLANE) <= set(names(steps[Task.RESTART]))
    assert {"kubelet", "kube-proxy"} <= set(names(steps[Task.UPGRADE])) - set(names(steps[Task.RESTART]))
    assert found.steps["s3"][Task.RESTART].spec.snapshot == output_of(Task.UPGRADE_SNAPSHOT, "path", "s1")
    assert f"/v{NEW}/bin/linux/amd64/kubelet" in str(steps[Task.PROVISION].spec.downloads)
    records = [steps[name].spec.record for name in (Task.PROVISION, Task.RECORD)]
    settings = [found.cluster_steps[name].spec.cluster.settings for name in (Task.ADMIT, Task.RECORD_VERSIONS)]
    assert [record.versions["kubernetes"] for record in records] == [OLD, NEW]
    for pair in ([record.cluster for record in records], settings):
        assert [each["versions"]["kubernetes"] for each in pair] == [OLD, NEW]


@pytest.mark.parametrize(
    ("variables", "drains"),
    [(at(PATCH), False), (at(OLD, runc="1.3.0", containerd="1.7.30"), False), (at(OLD, containerd="2.0.5"), True)],
)
def test_only_a_minor_step_of_kubelet_or_containerd_drains(built, variables, drains):
    steps = plan(built, variables).steps["a1"]
    assert (Task.UPGRADE in steps, Task.UPGRADE_DRAIN in steps) == (True, drains)


def test_one_node_is_not_drained_and_restarts_its_etcd():
    steps = plan(cluster("s1", variables=at(OLD)), at(NEW, etcd="3.5.21")).steps["s1"]
    assert Task.UPGRADE_DRAIN not in steps
    assert "take etcd from 3.5.16 to 3.5.21" in steps[Task.RESTART].spec.moves


def test_cni_plugins_wait_in_a_directory_of_their_own(built):
    steps = plan(built, at(OLD, cni="1.3.0")).steps["a1"]
    staged = "/opt/slipway/cni/1.3.0/bridge"
    assert steps[Task.PROVISION].spec.downloads[-1].files["bridge"] == staged
    assert staged in steps[Task.TRY_OUT].spec.programs
    assert steps[Task.TIDY].spec.copies[staged] == "/opt/cni/bin/bridge"


def test_what_is_down_or_new_starts_at_the_old_version_and_moves_in_its_turn(built):
    found = plan({**built, "s2": stopped(built["s2"]), **fresh_hosts("a2")}, at(NEW))
    for host, step in (("s2", Task.CONTROL_PLANE_START), ("s2", Task.NODE_START), ("a2", Task.NODE_START)):
        assert f"/{OLD}/" in str(found.steps[host][step].spec)
        assert f"/{NEW}/" not in str(found.steps[host][step].spec)
        assert f"/{NEW}/" in str(components_of(found, host)["kubelet"])
    assert all(f"/v{version}/" in str(found.steps["a2"][Task.PROVISION].spec) for version in (OLD, NEW))


def test_a_run_that_was_cut_off_goes_on_where_it_was(built):
    surveys = moved(built, at(NEW), ["s1"], CONTROL_PLANE)
    found = plan(surveys, at(NEW))
    assert [host for host in having(found, Task.RESTART) if found.steps[host][Task.RESTART].spec.moves] == ["s2", "s3"]
    assert found.steps["s1"][Task.UPGRADE_SNAPSHOT].spec.settings.name == "during-upgrade"

    surveys = moved(built, at(NEW), SERVERS)
    cordon(surveys, "s3", "upgrade")
    found = plan(surveys, at(NEW))
    assert (having(found, Task.UPGRADE_SNAPSHOT), having(found, Task.RESTART), having(found, Task.UPGRADE_DRAIN)) == (
        [],
        [],
        ["a1"],
    )
    assert having(found, Task.UPGRADE) == ["a1"]
    assert found.steps["s3"][Task.UPGRADE_RESUME].check_message == "uncordon s3"
    assert having(found, Task.RECORD) == list(NAMES)


@pytest.mark.parametrize(("by", "steps"), [("upgrade", {"a1": [Task.UPGRADE_RESUME]}), ("", {}), ("reboot", {})])
def test_with_no_version_to_move_only_an_upgrades_cordon_is_lifted(built, by, steps):
    surveys = copy.deepcopy(built)
    cordon(surveys, "a1", by)
    assert {host: list(own) for host, own in plan(surveys).steps.items()} == steps


@pytest.mark.parametrize("variables", [at(OLD), {}])
def test_an_unfinished_patch_can_be_called_off_and_a_minor_step_only_until_an_api_server_has_run(built, variables):
    found = plan(moved(built, at(PATCH), SERVERS, CONTROL_PLANE), variables)
    assert f"take kube-apiserver from {PATCH} to {OLD}" in found.steps["s1"][Task.RESTART].spec.moves
    refused = report(plan(moved(built, at(NEW), ["s2"], CONTROL_PLANE), variables))
    assert f"has run at {NEW}" in refused and "snapshot" in refused


def test_etcd_goes_back_a_minor_version_only_while_a_member_still_runs_it():
    before, after = at(NEW, etcd="3.5.26"), at(NEW, etcd="3.6.5")
    built = cluster(*SERVERS, variables=before)
    assert having(plan(moved(built, after, SERVERS[:2]), before), Task.RESTART) == ["s1", "s2"]
    assert "etcd has run at 3.6.5" in report(plan(moved(built, after, SERVERS), before))


@pytest.mark.parametrize(
    ("variables", "limit", "words"),
    [
        (at("1.35.0"), None, "Upgrade to 1.34 first"),
        (at("2.0.0"), None, "skip a minor"),
        (at("1.33.3"), None, "downgrade from 1.33.4"),
        (at("1.32.9"), ["a1"], "downgrade"),
        (at(OLD, runc="1.1.9"), None, "runc 1.1.9 would be a downgrade"),
        (at(OLD, etcd="3.6.5"), None, "Upgrade to 3.5.26"),
        (at(OLD, etcd="3.7.0"), None, "Upgrade to 3.6 first"),
        (at(NEW), ["a1"], "cannot work with servers at 1.33.4"),
        (at(NEW), ["s1", "s2"], "API server of s3, outside --limit"),
    ],
)
def test_refusals(built, variables, limit, words):
    found = plan(built, variables, limit=limit)
    assert words in report(found)
    assert not having(found, Task.PROVISION)


def test_servers_wait_for_a_kubelet_that_they_would_leave_too_far_behind():
    surveys = cluster("s1", "a1", variables=at(NEW), host_variables={"a1": at("1.31.9")})
    assert "kubelet of a1 would be more than 3" in report(plan(surveys, at("1.35.0"), limit=["s1"]))
    assert having(plan(surveys, at(NEW)), Task.UPGRADE_DRAIN) == ["a1"]


def test_the_clusters_record_moves_with_the_last_server(built):
    assert Task.RECORD_VERSIONS not in plan(built, at(PATCH), limit=["s1"]).cluster_steps
    surveys, later = moved(built, at(PATCH), SERVERS[:2]), cluster(*NAMES, variables=at(PATCH))
    for host in SERVERS[:2]:
        surveys[host].record.versions.update(later[host].record.versions)
    assert Task.RECORD_VERSIONS in plan(surveys, at(PATCH), limit=["s3"]).cluster_steps
    assert having(plan(surveys, at(OLD)), Task.UPGRADE) == ["s1", "s2"]


def test_nothing_moves_while_a_server_cannot_be_read(built):
    found = plan({**built, "s2": Survey()}, at(NEW))
    assert {step for steps in found.steps.values() for step in steps} == {Task.PROVISION}
    assert "waits until s2" in found.postponed[0]
    assert Task.RECORD_VERSIONS not in found.cluster_steps


def test_two_servers_upgrade_all_but_etcd():
    pair = cluster("s1", "s2", variables=at(OLD))
    assert having(plan(pair, at(NEW)), Task.UPGRADE) == ["s1", "s2"]
    assert "lose its quorum" in report(plan(pair, at(NEW, etcd="3.5.21")))
    held = plan(pair, {**at(NEW), "slipway_config": {"etcd-arg": "max-wals=9"}})
    assert held.postponed and not having(held, Task.UPGRADE)


def test_status_shows_versions_when_they_are_mixed(built):
    def text(surveys):
        return status_text.render(status.plan(request(surveys)).summary["status"])

    assert "mixed" not in text(built)
    lines = [line.split() for line in text(moved(built, at(NEW), ["s1"], ["kube-apiserver"])).splitlines()]
    assert ["s1", "3.5.16", NEW, OLD] in [line[:4] for line in lines]
    assert "mixed" in next(line for line in lines if line[:1] == ["Version:"])
