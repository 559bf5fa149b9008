"""One upgrade that is killed twice and meets a broken kubelet and a blocked drain, while clients keep working."""

import json
import re

import pytest
from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.harness.runs import working_tasks

OLD, NEW, BROKEN = "1.33.4", "1.34.3", "1.34.99"
CONTROL_PLANE_TASK = "Restart the components that have changed"
NODE_TASK = "Upgrade containerd, kubelet and kube-proxy"


@pytest.fixture(autouse=True)
def clients(visitor, writer):
    yield
    visitor.assert_served()
    writer.assert_nothing_lost()


def versions_of(component, group=None):
    return set(lab.each(lambda host: lab.version(host, component), lab.hosts(group)).values())


def recorded():
    """Kubernetes' version in the cluster's record and in those of the hosts."""
    settings = Kube().core.read_namespaced_config_map("slipway-cluster", "kube-system").data["settings"]
    texts = [settings, *lab.each(lambda host: lab.read(host, f"{lab.DATA}/node.json")).values()]
    return {json.loads(text)["versions"]["kubernetes"] for text in texts}


def cordoned():
    return {name for name, node in Kube().nodes().items() if node.spec.unschedulable}


def test_a_broken_kubelet_stops_at_the_first_node_which_goes_back(scenario):
    servers, others = lab.hosts("server"), lab.hosts()[1:]
    broken = {"all": {**lab.versions("new"), "slipway_version": lab.versions("broken")["slipway_version"]}}
    processes = lab.pids(others)
    scenario.start("site.yml", overlay=broken).kill_during(CONTROL_PLANE_TASK, len(servers) // 2)
    assert all(lab.exists(host, f"/opt/slipway/kubernetes/{BROKEN}/kubelet") for host in lab.hosts())
    assert lab.succeeds(servers[0], f"ls {lab.DATA}/server/db/snapshots/before-upgrade-*")

    run = scenario.site(overlay=broken, ok=False)
    run.assert_fault(servers[0], "slipway-kubelet", "broken on purpose", "restored and are running again")
    tasks = [name.rpartition(" : ")[2] for name, _ in working_tasks(run.events)]
    assert tasks[-3:] == ["Cordon and drain the node", NODE_TASK, "Uncordon a node that was rolled back"]
    assert versions_of("kube-apiserver", "server") == {BROKEN}
    assert versions_of("kubelet") == versions_of("kube-proxy") == recorded() == {OLD}
    assert not {name for _, name in lab.restarted(processes)} & {"kubelet", "containerd"}
    assert not cordoned()


def test_status_shows_the_mix_and_there_is_no_way_back_but_the_snapshot(scenario):
    server = lab.hosts("server")[0]
    status = scenario.playbook("status").output
    assert re.search(rf"{server} .*{BROKEN} .*{OLD}", status), status
    scenario.site(ok=False).assert_fault(server, f"kube-apiserver has run at {BROKEN}", "snapshot")


def test_a_blocked_drain_names_pod_and_budget_and_leaves_no_cordon_of_its_own(scenario, shop):
    first, *by_hand = lab.hosts("agent")
    shop.deploy("single", 1, first)
    for name in by_hand:
        Kube().core.patch_node(name, {"spec": {"unschedulable": True}})
    scenario.keep({"all": lab.versions("new")})
    run = scenario.site(overlay={first: {"slipway_drain_timeout": 15}}, ok=False)
    run.assert_fault(first, "Waited 15 s", "pod shop/single-", "PodDisruptionBudget keep-single")
    assert cordoned() == set(by_hand)
    assert (versions_of("kubelet", "server"), versions_of("kubelet", "agent")) == ({NEW}, {OLD})
    assert recorded() == {OLD}
    shop.drop_budget("single")


def test_a_run_killed_on_a_drained_node_is_finished_by_the_next(scenario):
    first, *by_hand = lab.hosts("agent")
    servers = lab.pids(lab.hosts("server"))
    scenario.start("site.yml").kill_during(NODE_TASK)
    assert first in cordoned()
    scenario.playbook("upgrade")
    assert cordoned() == set(by_hand)
    assert not lab.restarted(servers)


def test_all_is_new_and_one_generation_is_kept(scenario, kube):
    new, old = (lab.versions(name)["slipway_versions"] for name in ("new", "old"))
    assert versions_of("kubelet") == versions_of("kube-proxy") == recorded() == {NEW}
    assert versions_of("kube-apiserver", "server") == versions_of("kube-scheduler", "server") == {NEW}
    assert (versions_of("etcd", "server"), versions_of("containerd")) == ({new["etcd"]}, {new["containerd"]})
    assert {node.status.node_info.kubelet_version[:7] for node in kube.nodes().values()} == {f"v{NEW}"}
    for host in lab.hosts():
        assert lab.ssh(host, "ls /opt/slipway/kubernetes").split() == [OLD, NEW]
        assert lab.ssh(host, "ls /opt/slipway/runc").split() == [old["runc"], new["runc"]]
        assert f"/runc/{new['runc']}/" in lab.read(host, f"{lab.DATA}/config/containerd.toml")
        assert lab.succeeds(host, f"cmp /opt/cni/bin/bridge /opt/slipway/cni/{new['cni']}/bridge")
    assert NEW in lab.ssh(lab.hosts("server")[0], "readlink /usr/local/bin/kubectl")
    probes.assert_one_cluster(*lab.hosts("server"))
    run = scenario.site(overlay={"all": {"slipway_version": "", "slipway_versions": {}}})
    run.assert_quiet()
    assert max(run.calls.values()) <= 5, run.calls


def test_after_a_patch_that_failed_the_version_can_be_set_back(scenario):
    agent = lab.hosts("agent")[0]
    run = scenario.site(f"--limit={agent}", overlay={agent: {"slipway_version": BROKEN}}, ok=False)
    run.assert_fault(agent, "restored and are running again", "set back")
    assert not scenario.site().changed
    assert versions_of("kubelet") == recorded() == {NEW}


def test_pods_start_with_the_new_runc_and_plugins(shop):
    shop.deploy("late", 1, lab.hosts("server")[0])
