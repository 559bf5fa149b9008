import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import status_text
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.faults import describe
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import (
    reboot,
    remove_node,
    reset,
    status,
    verify,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

CONFIRMED = {"slipway_confirm": "default"}


@pytest.fixture
def surveys():
    return builders.cluster("s1", "s2", "s3", "a1", "a2")


def planned(operation, surveys, limit=None, **variables):
    return operation.plan(builders.request(surveys, {**CONFIRMED, **variables}, limit=limit))


def refusal(plan):
    assert not plan.steps and not plan.cluster_steps
    return "\n".join(describe(plan.faults))


@pytest.mark.parametrize("operation", [reboot, remove_node, reset])
def test_confirmation_is_the_recorded_name(operation):
    surveys = builders.cluster("s1", "a1", variables={"slipway_cluster_name": "prod"})
    wrong, missing = (
        refusal(planned(operation, surveys, slipway_remove="a1", slipway_confirm=given)) for given in ("default", "")
    )
    assert "-e slipway_confirm=prod" in wrong and "-e slipway_confirm=prod" in missing
    assert "is named 'prod', not 'default'" in wrong and "is named" not in missing


@pytest.mark.parametrize("operation", [status, verify, reboot, remove_node, reset])
def test_present_options_neither_stop_nor_steer_an_operation(operation, surveys):
    plan = planned(operation, surveys, slipway_remove="a1", slipway_config={"data-dir": "/srv/new", "no-such": 1})
    assert not plan.faults and (plan.steps or plan.cluster_steps)
    assert "/srv/new" not in repr(plan)


def test_a_fault_in_a_variable_of_the_operation_stops_it(surveys):
    assert "slipway_drain_timeout" in refusal(planned(reboot, surveys, slipway_drain_timeout="soon"))


def test_status_names_the_dead_and_the_unlisted(surveys):
    del surveys["a2"]
    report = planned(status, {**surveys, "s1": Survey()}).summary["status"]
    assert [node["name"] for node in report["nodes"]] == ["s1", "s2", "s3", "a1", "a2"]
    assert report["endpoint"] == "https://192.0.2.12:6443"
    text = status_text.render(report)
    assert "Could not be read: s1" in text and "Not in the inventory: a2" in text and builders.CA in text


def test_status_without_quorum_shows_the_disks(surveys):
    plan = planned(status, {**surveys, "s1": Survey(), "s2": Survey(), "s3": builders.stopped(surveys["s3"])})
    report = plan.summary["status"]
    assert not plan.faults and not plan.cluster_steps
    assert [(member["name"], member["healthy"]) for member in report["etcd_members"]] == [("s3", False)]
    assert {node["ready"] for node in report["nodes"]} == {None}
    assert "etcd" in report["nodes"][0]["unhealthy"]


def test_reboot_sends_a_servers_calls_to_itself_and_an_agents_to_the_lead(surveys):
    plan = planned(reboot, surveys)
    assert (plan.groups["reboot_servers"], plan.groups["reboot_agents"]) == (["s1", "s2", "s3"], ["a1", "a2"])
    callers = {host: steps[Task.REBOOT_RESUME].spec.access.node_name for host, steps in plan.steps.items()}
    assert callers == {"s1": "s1", "s2": "s2", "s3": "s3", "a1": plan.lead, "a2": plan.lead}


def test_reboot_never_costs_the_quorum(surveys):
    assert "s2: This server could not be read" in refusal(planned(reboot, {**surveys, "s2": Survey()}))
    assert "s2: Its etcd" in refusal(planned(reboot, {**surveys, "s2": builders.stopped(surveys["s2"])}))
    pair = builders.cluster("s1", "s2", "a1")
    assert "two voters" in refusal(planned(reboot, pair))
    assert list(planned(reboot, pair, limit=["a1"]).steps) == ["a1"]


def test_the_only_node_is_not_drained():
    assert list(planned(reboot, builders.cluster("s1")).steps["s1"]) == [
        Task.REBOOT,
        Task.REBOOT_WAIT,
        Task.REBOOT_RESUME,
    ]


@pytest.mark.parametrize("listed", [True, False])
def test_a_dead_server_is_removed_by_the_lead(surveys, listed):
    surveys["s1"] = Survey()
    if not listed:
        del surveys["s1"]
    plan = planned(remove_node, surveys, slipway_remove="s1")
    assert (plan.lead, plan.groups["cluster"], plan.steps) == ("s2", ["s2"], {})
    assert plan.cluster_steps[Task.REMOVE_DEAD_MEMBERS].spec.members == [surveys["s2"].members[0].id]


def test_a_live_server_leaves_through_one_that_stays(surveys):
    plan = planned(remove_node, surveys, slipway_remove="s1")
    assert (
        list(plan.steps["s1"]) == [Task.LEAVE, Task.STOP, Task.RESET]
        and Task.REMOVE_DEAD_MEMBERS not in plan.cluster_steps
    )
    assert plan.steps["s1"][Task.LEAVE].spec.access.etcd_endpoints == ["https://192.0.2.12:2379"]


def test_removal_keeps_the_quorum(surveys):
    surveys["s3"] = Survey()
    assert "no quorum" in refusal(planned(remove_node, surveys, slipway_remove="s2"))
    assert not planned(remove_node, surveys, slipway_remove="s2,s3").faults
    assert "last server" in refusal(planned(remove_node, surveys, slipway_remove="s1,s2"))


def test_removal_refuses_unknown_names(surveys):
    assert "a9: slipway_remove: It is neither" in refusal(planned(remove_node, surveys, slipway_remove="a1,a9"))
    assert "No host is named" in refusal(planned(remove_node, surveys))


@pytest.mark.parametrize(("name", "reachable"), [("a1", True), ("worker", True), ("a1", False), ("worker", False)])
def test_a_node_is_found_by_either_name(name, reachable):
    surveys = builders.cluster("s1", "a1", host_variables={"a1": {"slipway_host_config": {"node-name": "worker"}}})
    plan = planned(remove_node, surveys if reachable else {**surveys, "a1": Survey()}, slipway_remove=name)
    assert plan.cluster_steps[Task.DELETE_NODES].spec.nodes == ["worker"]
    assert ("a1" in plan.steps) == reachable


def test_a_server_that_has_left_etcd_is_finished_off(surveys):
    surveys = builders.changed(surveys, "s1", "s2", members=surveys["s1"].members[:-1])
    surveys["s3"] = builders.stopped(surveys["s3"])
    assert list(planned(remove_node, surveys, slipway_remove="s3").steps["s3"]) == [Task.STOP, Task.RESET]
    assert list(planned(reset, surveys, limit=["s3"]).steps) == ["s3"]


def test_reset_under_a_limit_spares_members_and_the_kubeconfig(surveys):
    assert "remove_node" in refusal(planned(reset, surveys, limit=["s1"]))
    silent = {**surveys, "s1": builders.stopped(surveys["s1"]), "s2": Survey(), "s3": Survey()}
    assert "remove_node" in refusal(planned(reset, silent, limit=["s1"]))
    agent = planned(reset, surveys, limit=["a1"])
    assert list(agent.steps) == ["a1"] and not agent.cluster_steps


def test_the_kubeconfig_goes_only_with_all_servers(surveys):
    assert planned(reset, surveys).cluster_steps[Task.REMOVE_KUBECONFIG].spec.exports[0].ca == builders.CA
    assert not planned(reset, {**surveys, "s2": Survey()}).cluster_steps
    assert not planned(reset, builders.fresh_hosts("s1", "a1")).steps


def test_reset_spares_the_quorum_of_a_running_server_that_is_not_listed(surveys):
    url = surveys.pop("s3").record.access.peer_url
    assert url in refusal(planned(reset, surveys))
    dead = builders.changed(surveys, silent=[url])
    assert planned(reset, dead).groups["reset"] == list(surveys)
