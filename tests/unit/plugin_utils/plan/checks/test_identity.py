"""The cluster's ID, and the check that every playbook passes before it acts."""

import hashlib
import json
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import RESTORE_UNDER_WAY
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import RestoreMarker
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import (
    CheckedSnapshot,
    Discovery,
    SnapshotSource,
    Survey,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations.playbooks import OPERATIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state import identity
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

ANSWERS = {"slipway_confirm": "default", "slipway_remove": "a1", "slipway_snapshot": "survivor"}
RESTORE = {"slipway_snapshot": "nightly"}
OTHER_CA, NEXT_CA = "d" * 64, "e" * 64
BY_TOKEN = {"slipway_config": {"server": "https://192.0.2.11:6443", "token": "f3a9c1d07b5e4268"}}


def with_ca(surveys, ca):
    return {name: replace(each, ca=each.ca and ca, node_ca=ca) for name, each in surveys.items()}


def as_of_0_2_0(surveys):
    def bare(settings):
        return {key: value for key, value in settings.items() if key != identity.KEY}

    return {
        name: replace(
            each,
            record=replace(each.record, cluster_id="", cluster=bare(each.record.cluster)),
            cluster=replace(each.cluster, settings=bare(each.cluster.settings)),
        )
        for name, each in surveys.items()
    }


OURS = builders.cluster("s1", "a1", "a3")
THEIRS = with_ca(builders.cluster("s2", "a2", entropy="other"), OTHER_CA)
OUR_ID, THEIR_ID = OURS["s1"].record.cluster_id, THEIRS["s2"].record.cluster_id


def planned(operation, surveys, limit=None, **variables):
    return OPERATIONS[operation].plan(builders.request(surveys, {**ANSWERS, **variables}, limit=limit))


def refusal(plan):
    assert plan.faults and not plan.steps and not plan.cluster_steps
    return builders.report(plan)


def stored_ids(plan, task=Task.PROVISION):
    return {name: steps[task].spec.record.cluster_id for name, steps in plan.steps.items() if task in steps}


def checked(surveys, of, server):
    snapshot = CheckedSnapshot(SnapshotSource("server", "/nightly", "nightly"), of.record.cluster, of.ca, "sum")
    return builders.changed(surveys, server, snapshot=snapshot)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("strays", [["s2"], ["a2"], ["s2", "a2"]], ids="+".join)
@pytest.mark.parametrize("old", [False, True])
def test_every_playbook_refuses_and_says_which_host_belongs_where(operation, strays, old):
    surveys = {**OURS, **{name: THEIRS[name] for name in strays}}
    ids = (builders.CA, OTHER_CA) if old else (OUR_ID, THEIR_ID)
    ours, theirs = refusal(planned(operation, as_of_0_2_0(surveys) if old else surveys)).splitlines()
    assert ours.startswith(f"s1, a1, a3: They belong to the cluster 'default' with the ID {ids[0][:12]}.")
    assert theirs.startswith(f"{', '.join(strays)}: ") and ids[1][:12] in theirs
    assert ("whose servers are at 192.0.2.12:6443" in theirs) == (strays == ["a2"])


@pytest.mark.parametrize("operation", OPERATIONS)
def test_one_cluster_passes_beside_fresh_and_unreachable_hosts(operation):
    request = builders.request({**OURS, "s3": builders.fresh("s3"), "a4": Survey()}, ANSWERS)
    assert OPERATIONS[operation].identity_faults(request) == []


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_restored_copy_is_told_from_the_original(operation):
    original, copy = refusal(planned(operation, {**OURS, **builders.cluster("s2")})).splitlines()
    assert original.startswith("s1: Its etcd has the members s1.")
    assert copy.startswith("s2: Its etcd has the members s2.")


@pytest.mark.parametrize("operation", sorted(set(OPERATIONS) - {"reset"}))
def test_a_limit_does_not_hide_another_clusters_server(operation):
    assert "s2: It belongs" in refusal(planned(operation, {**OURS, **THEIRS}, limit=set(OURS)))


def test_a_reset_limited_to_one_cluster_asks_for_that_clusters_name_and_spares_the_other():
    named = builders.cluster("s2", "a2", variables={"slipway_cluster_name": "staging"}, entropy="other")
    surveys = {**OURS, **with_ca(named, OTHER_CA)}
    assert "slipway_confirm=staging" in refusal(planned("reset", surveys, limit={"s2", "a2"}))
    plan = planned("reset", surveys, limit={"s2", "a2"}, slipway_confirm="staging")
    assert (plan.faults, list(plan.steps)) == ([], ["s2", "a2"])
    assert [export.ca for export in plan.cluster_steps[Task.REMOVE_KUBECONFIG].spec.exports] == [OTHER_CA]
    assert list(planned("reset", {**OURS, "a2": THEIRS["a2"]}, limit={"a2"}).steps) == ["a2"]


@given(st.permutations([*OURS, *THEIRS]), st.data())
def test_hosts_are_grouped_rightly_in_any_order_whichever_have_stored_the_id(order, data):
    both = {**OURS, **THEIRS}
    without = data.draw(st.sets(st.sampled_from(order)))
    surveys = {**both, **as_of_0_2_0({name: both[name] for name in without})}
    hosts = [HOSTS[name] for name in order]
    found = identity.clusters([replace(host, survey=surveys[host.name]) for host in hosts])
    assert {frozenset(host.name for host in each) for each in found.values()} == {frozenset(OURS), frozenset(THEIRS)}


HOSTS = {name: builders.host(name, survey) for name, survey in {**OURS, **THEIRS}.items()}


def test_the_id_outlasts_the_ca_also_for_an_agent_that_never_stored_it():
    taken_over = builders.converged(builders.request(as_of_0_2_0(OURS)))
    surveys = {**with_ca(taken_over, NEXT_CA), "a1": taken_over["a1"], **as_of_0_2_0({"a3": OURS["a3"]})}
    assert planned("status", surveys).summary["status"]["cluster_id"] == builders.CA
    assert list(planned("reset", surveys).steps) == list(OURS)
    assert "a1, a3: It belongs to this cluster, but has the CA" in refusal(planned("site", surveys))


def test_a_host_that_has_lost_its_ca_is_known_by_its_id():
    surveys = builders.changed({**OURS, "a2": THEIRS["a2"]}, "a2", node_ca="")
    assert THEIR_ID[:12] in refusal(planned("reset", surveys))


def test_a_new_cluster_gets_a_new_id_and_keeps_it():
    first = builders.plan(builders.fresh_hosts(*OURS))
    assert stored_ids(first) == dict.fromkeys(OURS, OUR_ID) and OUR_ID != THEIR_ID
    assert first.cluster_steps[Task.ADMIT].spec.cluster.settings["id"] == OUR_ID
    assert builders.plan(OURS, entropy="second").steps == {}
    grown = builders.plan({**OURS, "a4": builders.fresh("a4")}, limit={"a4"}, entropy="third")
    assert stored_ids(grown) == {"a4": OUR_ID}


@pytest.mark.parametrize("keys", [False, True])
def test_the_id_of_an_interrupted_install_counts_once_there_are_keys(keys):
    surveys = {
        "s1": builders.half_bootstrapped(OURS["s1"], keys=keys),
        "a2": builders.half_bootstrapped(THEIRS["a2"], keys=False),
    }
    plan = OPERATIONS["site"].plan(builders.request(surveys, entropy="second"))
    [stored] = set(stored_ids(plan).values())
    assert (stored == OUR_ID) == keys and stored != THEIR_ID


def timer_settings(surveys):
    plan = builders.plan(builders.changed(surveys, "s1", components={}))
    return json.loads(builders.components_of(plan, "s1")["snapshot"].files[0].content)["cluster"]


def test_a_cluster_of_0_2_0_stores_its_cas_hash_and_keeps_its_timer():
    old = as_of_0_2_0(OURS)
    assert stored_ids(builders.plan(old)) == dict.fromkeys(OURS, builders.CA)
    assert timer_settings(old) == old["s1"].record.cluster
    taken_over = builders.converged(builders.request(old))
    assert builders.plan(taken_over).steps == {}
    assert timer_settings(with_ca(taken_over, NEXT_CA))["id"] == builders.CA
    assert timer_settings(OURS)["id"] == OUR_ID


def discovering(name, server, ca):
    return builders.fresh(name, discovery=Discovery(replace(server.cluster, nodes={}), ca))


def test_the_id_reaches_agents_that_join_by_token():
    assert stored_ids(planned("site", {"a5": discovering("a5", OURS["s1"], "PEM")}, **BY_TOKEN)) == {"a5": OUR_ID}
    old = {"a5": discovering("a5", as_of_0_2_0(OURS)["s1"], "PEM")}
    assert stored_ids(planned("site", old, **BY_TOKEN)) == {"a5": hashlib.sha256(b"PEM").hexdigest()}


def test_agents_that_find_different_clusters_by_token_are_refused():
    surveys = {"a5": discovering("a5", OURS["s1"], "PEM"), "a6": discovering("a6", THEIRS["s2"], "another")}
    assert "2 different clusters" in refusal(planned("site", surveys, **BY_TOKEN))


@pytest.mark.parametrize("old", [False, True])
def test_a_restore_takes_over_another_clusters_servers_for_the_snapshots_own_agents(old):
    ours = as_of_0_2_0(OURS) if old else OURS
    surveys = {**THEIRS, "a1": ours["a1"]}
    assert not planned("restore", surveys, **RESTORE).faults
    plan = planned("restore", checked(surveys, ours["s1"], "s2"), **RESTORE)
    assert stored_ids(plan, Task.RESTORE_SET_ASIDE) == dict.fromkeys(surveys, builders.CA if old else OUR_ID)
    assert plan.warnings == ["The snapshot is of another cluster than the one on s2, a2."]


def test_a_restore_takes_no_stray_host_along():
    surveys = checked({**OURS, "a2": THEIRS["a2"]}, OURS["s1"], "s1")
    assert "a2: It belongs" in refusal(planned("restore", surveys, **RESTORE))
    assert "s2: It belongs" in refusal(planned("restore", {**OURS, "s2": THEIRS["s2"]}, **RESTORE))


def test_a_takeover_that_was_cut_off_resumes():
    surveys = checked({"s2": builders.fresh("s2"), "a1": OURS["a1"], "a2": THEIRS["a2"]}, OURS["s1"], "s2")
    assert "2 different clusters" in refusal(planned("restore", surveys, **RESTORE))
    surveys = builders.changed(surveys, "s2", restore=RestoreMarker(RESTORE_UNDER_WAY, "nightly", ""))
    assert stored_ids(planned("restore", surveys, **RESTORE), Task.RESTORE_SET_ASIDE) == dict.fromkeys(surveys, OUR_ID)


@pytest.mark.parametrize("stored", [None, 7, "", "../x", ["a" * 64]])
def test_an_id_of_another_form_is_passed_over(stored):
    assert identity.in_settings({"id": stored}, builders.CA) == builders.CA


@pytest.mark.parametrize("operation", ["site", "status", "verify", "snapshot", "rotate_certs"])
def test_the_variables_of_another_cluster_are_refused(operation):
    said = refusal(planned(operation, OURS, slipway_cluster_name="staging", slipway_confirm=""))
    assert said.startswith("s1: slipway_cluster_name: This cluster is named 'default', but")


def test_only_site_needs_the_name_and_renames_when_confirmed():
    surveys = builders.cluster("s1", "a1", variables={"slipway_cluster_name": "prod"})
    assert not planned("status", surveys, slipway_confirm="").faults
    assert "-e slipway_confirm=prod" in refusal(planned("site", surveys, slipway_confirm=""))
    renaming = planned("site", surveys, slipway_confirm="prod")
    assert renaming.cluster_steps[Task.ADMIT].spec.cluster.settings["name"] == "default"
    cut_off = builders.changed(surveys, "s1", record=renaming.steps["s1"][Task.PROVISION].spec.record)
    assert not planned("site", cut_off, slipway_confirm="").faults
