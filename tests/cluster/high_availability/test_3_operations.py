"""The playbooks status, verify and reboot."""

import hashlib

import pytest
from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until

pytestmark = pytest.mark.full


def test_status_gives_a_table_and_data(scenario, kube):
    run = scenario.playbook("status")
    status = run.data["slipway_status"]
    assert not run.changed
    assert status["cluster"] == "default"
    assert status["version"].lstrip("v") == kube.nodes()["s1"].status.node_info.kubelet_version.lstrip("v")
    assert status["endpoint"] in [f"https://{lab.address(host)}:6443" for host in lab.hosts("server")]
    assert status["ca_hash"] == hashlib.sha256(kube.ca.encode()).hexdigest()
    assert {node["name"]: node["ready"] for node in status["nodes"]} == dict.fromkeys(lab.hosts(), True)
    assert [member["name"] for member in status["etcd_members"] if member["healthy"]] == lab.hosts("server")
    assert sum(member["leader"] for member in status["etcd_members"]) == 1
    assert {entry["host"] for entry in status["certificates"] if entry["days_left"] > 0} == set(lab.hosts())
    assert not status["unreachable"]
    rows = [set(line.split()) for line in run.output.splitlines()]
    assert all(any({host, "yes", lab.address(host)} <= row for row in rows) for host in lab.hosts())


def test_verify_runs_a_pod_also_looks_from_outside_and_tidies_up(scenario, kube):
    def pods():
        return {pod.metadata.uid for pod in kube.core.list_pod_for_all_namespaces().items}

    before, earlier_pulls = pods(), workload.pulls()
    # Without the image, the hosts must ask the registry for it.
    remove_image = "/opt/slipway/containerd/*/ctr --namespace=k8s.io images rm docker.io/library/busybox:latest"
    lab.each(lambda host: lab.ssh(host, remove_image))
    run = scenario.playbook("verify", overlay={"all": {"slipway_verify_outside": True}})
    assert "The cluster works" in run.output
    assert workload.pulls() > earlier_pulls
    until("its pods to go", lambda: pods() <= before)


def test_verify_fails_when_its_pod_cannot_start(scenario):
    overlay = {"all": {"slipway_verify_image": "docker.io/library/absent:1", "slipway_wait_timeout": 10}}
    run = scenario.playbook("verify", overlay=overlay, ok=False)
    assert "The cluster works" not in run.output
    assert any("absent" in fault or "Image" in fault for fault in run.faults), run.faults


def test_reboot_needs_confirmation(scenario):
    boots = lab.each(lab.boot_id)
    run = scenario.playbook("reboot", ok=False)
    assert "slipway_confirm" in "".join(run.faults)
    assert lab.each(lab.boot_id) == boots


def test_a_rolling_reboot_drains_and_keeps_the_api_up(scenario, kube, writer):
    chosen, boots = set(lab.hosts()) - {writer.host}, lab.each(lab.boot_id)

    def dns_pods():
        pods = kube.core.list_namespaced_pod("kube-system").items
        return {pod.metadata.uid for pod in pods if pod.spec.node_name in chosen}

    drained = dns_pods()
    scenario.playbook("reboot", CONFIRM, f"--limit=!{writer.host}")

    kube = Kube()
    assert {host for host, boot in lab.each(lab.boot_id).items() if boot != boots[host]} == chosen
    assert kube.ready_nodes() == set(lab.hosts())
    assert not any(node.spec.unschedulable for node in kube.nodes().values())
    assert not drained & dns_pods()
    probes.assert_one_cluster("s1", "s2", "s3")
    writer.assert_undisturbed()
