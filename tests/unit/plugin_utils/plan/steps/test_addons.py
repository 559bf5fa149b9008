"""The addons' steps in the plan of site.yml, and the wait for DNS."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.action import _read_addons
from ansible_collections.slipway.k8s.plugins.module_utils._steps.dns_check import obstacle, rollout_problem
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import declared, loading
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons.files import Files
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import inventory, run_state
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import releases
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Report
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

OWN_NETWORK = {"slipway_server_config": {"flannel-backend": "none"}}
EMPTY = {"name": "web", "content": ""}
CHART = {"name": "web", "chart": "oci://registry.example/web", "version": "1.0.0"}


class HostVars(dict):
    raw_get = dict.get


def plan(surveys, addons, variables=None, **keywords):
    report = Report("s1")
    loaded = loading.load(declared.every(addons, None, report), Files(), lambda urls, limit: [], report)
    return site.plan(replace(builders.request(surveys, variables, **keywords), addons=loaded))


def applied(found):
    return {addon["name"]: addon for addon in found.cluster_steps[Task.ADDONS].spec.addons}


def test_dns_goes_first_and_only_a_run_that_saw_the_list_prunes():
    built = builders.cluster("s1", "a1")
    found = plan(built, [EMPTY], {"slipway_addon_runner": "job", "slipway_wait_timeout": 7})
    spec = found.cluster_steps[Task.ADDONS].spec
    assert list(applied(found)) == ["cluster-dns", "web"]
    assert (spec.complete, spec.runner, applied(found)["web"]["timeout"]) == (True, "job", 7)
    assert not builders.plan(built).cluster_steps[Task.ADDONS].spec.complete
    assert Task.ADDONS not in plan(built, [], limit=["a1"]).cluster_steps


def test_helm_is_downloaded_only_for_a_chart_and_changes_nothing_else():
    built = builders.cluster("s1")
    assert Task.HELM not in plan(built, [EMPTY]).cluster_steps
    found = plan(built, [CHART], {"slipway_versions": {"helm": "3.19.0"}})
    assert (found.faults, found.steps) == ([], {})
    download = found.cluster_steps[Task.HELM].spec.download
    assert download.url == "https://get.helm.sh/helm-v3.19.0-linux-amd64.tar.gz"
    assert download.files["helm"] == found.cluster_steps[Task.ADDONS].spec.helm
    assert found.cluster_steps[Task.ADDONS].spec.helm_download == download
    steps = plan({"s1": replace(built["s1"], helm=[releases.HELM])}, [CHART]).cluster_steps
    assert Task.HELM not in steps
    assert steps[Task.ADDONS].spec.helm_download is None


def test_helm_is_not_put_on_a_server_outside_the_limit():
    found = plan({**builders.cluster("s1"), **builders.fresh_hosts("s2")}, ["traefik"], limit=["s2"])
    assert not {Task.HELM, Task.ADDONS} & found.cluster_steps.keys()
    assert "needs Helm" in found.postponed[0]


def test_the_users_values_lie_over_those_that_the_catalogue_has_for_the_cluster():
    entry = {"name": "cilium", "version": "9.9.9", "values": {"ipam": {"own": 1}}}
    variables = {**OWN_NETWORK, "slipway_config": {"lb-server-port": 7444}}
    chart = applied(plan(builders.fresh_hosts("s1"), [entry], variables))["cilium"]["chart"]
    assert (chart["version"], chart["values"]["k8sServicePort"]) == ("9.9.9", 7444)
    assert chart["values"]["ipam"] == {"mode": "kubernetes", "own": 1}
    assert "second pod network" in builders.report(plan(builders.fresh_hosts("s1"), [entry]))


def test_the_wait_for_a_network_that_may_be_an_addon_comes_after_the_addons():
    steps = plan(builders.fresh_hosts("s1", "a1"), [EMPTY], OWN_NETWORK).cluster_steps
    assert steps[Task.ADDONS].spec.network_pending
    assert steps[Task.ADDONS].spec.dns.awaited == ["s1", "a1"]
    assert plan(builders.fresh_hosts("s1"), [], OWN_NETWORK).cluster_steps[Task.ADDONS].spec.dns.awaited == []


def test_a_survey_does_not_keep_the_list():
    source = {"slipway_addons": ["traefik"]}
    assert inventory.variables_of(source, lambda value: value, addons=False)[0] == {"slipway_addons": None}


@pytest.mark.parametrize(
    ("lists", "said"),
    [
        ({"s1": ["traefik"], "s2": ["traefik"]}, ""),
        ({"s2": ["traefik"]}, "not the same as on s2"),
        ({"a1": ["traefik"]}, "agents alone"),
    ],
)
def test_the_list_must_not_depend_on_the_server_that_reads_it(monkeypatch, lists, said):
    variables = {host: {"slipway_addons": lists[host]} if host in lists else {} for host in ("s1", "s2", "a1")}
    monkeypatch.setattr(run_state, "host", lambda host: run_state.HostEntry(host, variables[host]))
    task_vars, report = {**variables["s1"], "hostvars": HostVars(variables)}, Report("s1")
    _read_addons._check_agreement("slipway_addons", ["s1", "s2"], ["s1", "a1"], task_vars, report)
    assert [said in fault.problem for fault in report.faults()] == ([True] if said else [])


def node(*taints, ready=True, name="s1"):
    return {
        "metadata": {"name": name},
        "spec": {"taints": [dict(zip(("key", "effect"), taint.split(":"))) for taint in taints]},
        "status": {"conditions": [{"type": "Ready", "status": str(ready)}]},
    }


@pytest.mark.parametrize(
    ("needs", "nodes", "said"),
    [
        ("", [node("own:NoSchedule")], "a node is free of taints"),
        ("", [node("own:NoSchedule"), node("own:PreferNoSchedule")], ""),
        ("", [node("tolerated:NoSchedule", "node.kubernetes.io/not-ready:NoSchedule")], ""),
        ("pod network", [node(ready=False)], "you have installed a pod network"),
        ("pod network", [node()], ""),
        ("Service proxy", [node()], "you have installed a Service proxy"),
    ],
)
def test_what_keeps_dns_from_answering(needs, nodes, said):
    assert obstacle(needs, nodes, [{"key": "tolerated"}]) == said


@pytest.mark.parametrize(("alive", "replicas", "waits"), [(True, 2, True), (False, 2, False), (False, 3, True)])
def test_a_replica_is_waited_for_unless_its_node_is_away(alive, replicas, waits):
    status = {"observedGeneration": 1, "replicas": replicas, "updatedReplicas": 2, "availableReplicas": 1}
    deployment = {"metadata": {"generation": 1}, "spec": {"replicas": 2}, "status": status}
    state = {"phase": "Running", "conditions": [{"status": "False", "reason": "NotYet"}]}
    pod = {"metadata": {"name": "second"}, "spec": {"nodeName": "a1"}, "status": state}
    found = rollout_problem(deployment, [pod], [node(), node(name="a1", ready=alive)])
    assert found == ("second: NotYet" if waits else "")


def test_one_template_must_give_every_server_the_same_addons():
    rendered = {"s1": {"slipway_addons": ["traefik", {"name": "extra"}]}, "s2": {"slipway_addons": ["traefik"]}}
    task_vars, report = {**rendered["s1"], "hostvars": HostVars(rendered)}, Report("s1")
    task_vars["hostvars"].raw_get = lambda host: {"slipway_addons": "{{ base + extra }}"}
    _read_addons._check_agreement("slipway_addons", ["s1", "s2"], ["s1"], task_vars, report)
    assert [fault.problem for fault in report.faults()] == ["It is not the same as on s2."]


def test_servers_must_agree_on_dns():
    own = {"s2": {"slipway_dns": {"upstream_servers": "192.0.2.53"}}}
    found = builders.plan(builders.fresh_hosts("s1", "s2", "s3"), host_variables=own)
    assert [(fault.host, fault.variable) for fault in found.faults] == [("s2", "slipway_dns")]


@pytest.mark.parametrize(
    ("addon", "displaced"),
    [
        ("traefik", {"traefik"}),
        ("metrics-server", {"metrics-server"}),
        ({**CHART, "chart": "oci://registry.example/charts/metallb"}, {"servicelb"}),
        ({**CHART, "name": "local-storage"}, set()),
        (CHART, set()),
    ],
)
def test_an_addon_for_the_same_job_takes_the_place_of_a_packaged_component(addon, displaced):
    spec = plan(builders.fresh_hosts("s1"), [addon]).cluster_steps[Task.ADDONS].spec.packaged
    assert spec.balanced == ("servicelb" not in displaced)
    assert set(spec.objects) == {"local-storage", "traefik", "metrics-server"} - displaced
