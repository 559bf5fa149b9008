import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.etcd_steps import AttachExternalEtcd
from ansible_collections.slipway.k8s.plugins.module_utils._model.removal_steps import WithdrawServer
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import DatastoreHealth, Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import status_text
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import datastore
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Invalid
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import (
    reboot,
    remove_node,
    reset,
    restore,
    rotate_certs,
    snapshot,
    status,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

URL = "https://etcd.example:2379"
JOB = "the job of whoever runs it"


def external(**options):
    return {"slipway_config": {"datastore-endpoint": URL, **options}, "slipway_confirm": "default"}


def cluster(*names, **variables):
    surveys = builders.cluster(*names, variables={**external(), **variables})
    servers = [name for name in names if builders.role(name) == "server"]
    return builders.changed(surveys, *servers, members=[], wal=False, datastore=DatastoreHealth())


def said(plan):
    return "\n".join([builders.report(plan), *plan.warnings, *plan.postponed])


@pytest.mark.parametrize(
    "written", [f"{URL},https://[2001:db8::1]:2379", [f" {URL.upper()}/", "https://[2001:DB8::1]:2379"]]
)
def test_endpoints_are_a_list_or_have_commas(written):
    plan = builders.plan(builders.fresh_hosts("s1"), external(**{"datastore-endpoint": written}))
    assert f"--etcd-servers={URL},https://[2001:db8::1]:2379" in builders.text_of(plan, "s1", "kube-apiserver")


@given(st.text(max_size=40) | st.from_regex(r"https?://[a-z0-9.:\[\]-]{0,20}", fullmatch=True))
def test_an_endpoint_is_refused_or_reads_back_as_itself(text):
    try:
        url = datastore.endpoint(text)
    except Invalid:
        return
    assert datastore.endpoint(url) == url


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"datastore-endpoint": "postgres://db/k3s?password=hunter2,hunter3"}, "SQL and NATS"),
        ({"datastore-endpoint": "mysql://k3s:hunter2@tcp(db:3306)/k3s"}, "SQL and NATS"),
        ({"datastore-endpoint": "https://root:hunter2@etcd.example:2379"}, "by password"),
        ({"datastore-endpoint": "etcd.example:2379"}, "not the URL of an etcd"),
        ({"datastore-endpoint": f"{URL},http://other:2379"}, "mixes http and https"),
        ({"datastore-endpoint": "", "datastore-cafile": "/ca"}, "datastore-cafile has no effect"),
        ({"datastore-certfile": "/c"}, "go together"),
        ({"etcd-arg": "quota-backend-bytes=1"}, "No etcd runs on the servers"),
        ({"etcd-snapshot-schedule-cron": "0 3 * * *"}, JOB),
    ],
)
def test_a_bad_option_is_refused_and_no_password_is_shown(options, words):
    plan = builders.plan(builders.fresh_hosts("s1"), external(**options))
    assert words in builders.report(plan)
    assert "hunter" not in repr(plan)


def test_k3s_ansibles_switch_needs_an_endpoint():
    assert not builders.plan(builders.fresh_hosts("s1", "a1"), {**external(), "use_external_database": True}).faults
    assert "No datastore" in said(builders.plan(builders.fresh_hosts("s1"), {"use_external_database": "yes"}))


def test_a_bootstrap_claims_the_etcd_and_has_nothing_of_a_member():
    surveys = {**builders.fresh_hosts("s1"), "s2": builders.fresh("s2", firewall="ufw", listeners={"tcp/2379": "etcd"})}
    variables = {**external(), "slipway_manage_firewall": True, "slipway_env": {"HTTPS_PROXY": "http://proxy:3128"}}
    plan = builders.plan(surveys, variables)
    assert not said(plan)
    assert plan.cluster_steps[Task.KEYS_SHARE].spec.claim.etcd_endpoints == [URL]
    assert plan.steps["s2"][Task.DATASTORE].spec.may_be_empty
    assert not {"etcd", "snapshot"} & builders.components_of(plan, "s2").keys()
    assert plan.steps["s2"][Task.PROVISION].spec.firewall.ports == ["6443/tcp"]
    [inner] = [file for file in plan.steps["s2"][Task.PROVISION].spec.files if file.path.endswith("inner-ports.json")]
    assert json.loads(inner.content)["ports"] == ["10250/tcp", "8472/udp"]
    assert {target.port for target in plan.steps["s2"][Task.PORTS].spec.targets} == {6443}
    assert ",etcd.example" in builders.text_of(plan, "s2", "kube-apiserver")
    assert JOB in plan.summary["notes"][0]


def test_nothing_is_bootstrapped_while_a_server_is_unknown():
    plan = builders.plan({**builders.fresh_hosts("s1"), "s2": Survey()}, external())
    assert "It may hold one" in builders.report(plan)
    assert not plan.cluster_steps


def test_a_bootstrap_that_was_cut_off_keeps_its_keys():
    built = cluster("s1", "s2")
    plan = builders.plan({"s1": builders.fresh("s1"), "s2": builders.half_bootstrapped(built["s2"])}, external())
    share = plan.cluster_steps[Task.KEYS_SHARE].spec
    assert (plan.lead, share.create, share.claim is not None) == ("s2", False, True)


def test_a_fresh_host_that_was_given_the_keys_bootstraps_nothing():
    plan = builders.plan({**builders.fresh_hosts("s1"), "s2": builders.fresh("s2", brought_ca=builders.CA)}, external())
    share = plan.cluster_steps[Task.KEYS_SHARE].spec
    assert (plan.lead, share.create, share.claim is not None) == ("s2", False, False)
    assert plan.steps["s2"][Task.DATASTORE].spec.ca == builders.CA


def test_a_finished_cluster_is_left_alone_until_its_etcd_has_trouble():
    surveys = cluster("s1", "s2", "a1")
    assert builders.plan(surveys, external()).steps == {}
    surveys = builders.changed(surveys, "s2", datastore=DatastoreHealth(problem="down"))
    assert {host: list(steps) for host, steps in builders.plan(surveys, external()).steps.items()} == {
        "s2": [Task.DATASTORE]
    }


def test_a_server_joins_without_the_phase_etcd():
    surveys = {**cluster("s1"), **builders.fresh_hosts("s2")}
    whole, phase = (
        builders.plan(surveys, external()),
        builders.plan(surveys, {**external(), "slipway_join_phase": "etcd"}),
    )
    assert whole.warnings == phase.warnings
    assert "s2: the phase etcd is skipped" in said(phase)
    assert isinstance(whole.steps["s2"][Task.ETCD_BOOTSTRAPPED].spec, AttachExternalEtcd)
    assert not whole.groups["joiners"]
    assert all(step.variable for steps in phase.steps.values() for step in steps.values())


def test_the_data_moves_in_neither_direction():
    assert "cannot move it to an external one" in said(builders.plan(builders.cluster("s1"), external()))
    (fault,) = builders.plan(cluster("s1")).faults
    assert "cannot move it to the servers" in fault.problem
    mixed = builders.plan(builders.fresh_hosts("s1", "s2"), host_variables={"s1": external()})
    assert "set on some servers" in said(mixed)


def test_two_servers_upgrade_with_no_snapshot_and_any_etcdctl():
    versions = {"slipway_version": "1.34.3", "slipway_versions": {"etcd": "3.7.0"}}
    plan = builders.plan(cluster("s1", "s2", slipway_version="1.33.4"), {**external(), **versions})
    assert (plan.faults, plan.postponed, plan.groups["restart_servers"]) == ([], [], ["s1", "s2"])
    assert JOB in said(plan)
    assert Task.UPGRADE_SNAPSHOT not in plan.steps["s1"]
    assert not any("etcd" in move for move in plan.steps["s1"][Task.RESTART].spec.moves)
    assert "your own snapshot" in plan.steps["s1"][Task.RESTART].spec.advice


def test_a_new_ca_restarts_the_api_server():
    variables = external(**{"datastore-cafile": "/ca"})
    surveys = cluster("s1", **variables)
    surveys["s1"].files["/ca"] = builders.file("another")
    assert list(builders.plan(surveys, variables).steps["s1"]) == [Task.RESTART]


def test_an_api_server_that_a_new_ca_has_stranded_does_not_wait_for_the_rolling_restart():
    variables = external(**{"datastore-cafile": "/ca"})
    surveys = cluster("s1", **variables)
    surveys["s1"].files["/ca"] = builders.file("another")
    surveys["s1"] = builders.with_state(surveys["s1"], "kube-apiserver", healthy=False)
    steps = builders.plan(surveys, variables).steps["s1"]
    assert steps[Task.ETCD_BOOTSTRAPPED].spec.stranded
    assert Task.CONTROL_PLANE_START in steps


def test_a_new_address_is_compared_with_the_old_one_and_with_other_servers():
    urls = {name: f"https://{name}.example:2379" for name in ("s1", "s2")}
    own = {name: {"slipway_host_config": {"datastore-endpoint": url}} for name, url in urls.items()}
    plan = builders.plan(cluster("s1", "s2"), external(), host_variables=own)
    assert [other.endpoints for other in plan.steps["s1"][Task.DATASTORE].spec.others] == [[URL, urls["s2"]]]


@pytest.mark.parametrize("operation", [snapshot, restore])
def test_snapshots_go_by_what_was_built(operation):
    asked = {"slipway_confirm": "default", "slipway_snapshot": "name"}
    assert JOB in said(operation.plan(builders.request(cluster("s1"), asked)))
    assert JOB not in said(operation.plan(builders.request(builders.cluster("s1"), {**external(), **asked})))


@pytest.mark.parametrize(("operation", "group"), [(reboot, "reboot_servers"), (rotate_certs, "rotate_servers")])
def test_operations_need_every_api_server_and_no_member(operation, group):
    surveys = cluster("s1", "s2")
    assert operation.plan(builders.request(surveys, external())).groups[group] == ["s1", "s2"]
    surveys["s2"] = builders.stopped(surveys["s2"])
    assert "not healthy" in said(operation.plan(builders.request(surveys, external())))


def test_a_server_leaves_by_remove_node_and_not_by_reset():
    surveys = cluster("s1", "s2")
    plan = remove_node.plan(builders.request(surveys, {**external(), "slipway_remove": "s2"}))
    assert isinstance(plan.steps["s2"][Task.LEAVE].spec, WithdrawServer)
    assert plan.cluster_steps[Task.REMOVE_DRAIN].spec.members == []
    assert "remove_node" in said(reset.plan(builders.request(surveys, external(), limit=["s2"])))


def test_status_shows_an_endpoint_that_is_down():
    surveys = cluster("s1")
    surveys = builders.changed(surveys, datastore=DatastoreHealth(silent={URL: "timed out"}))
    found = status.plan(builders.request(surveys)).summary["status"]
    text = " ".join(status_text.render(found).split())
    assert f"s1 {URL} no" in text
    assert "timed out" in " ".join(status_text.warnings(found))
    assert JOB in text
