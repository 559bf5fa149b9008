"""From s1 alone to three servers. s2 joins a phase at a time, as the node `second`. Needs 1 + 1 to start from."""

from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.harness.waiting import until
from kubernetes import client

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
SECOND = {
    "node-name": "second",
    "node-ip": lab.address("s2"),
    "advertise-address": lab.second_address("s2"),
    "node-taint": ["dedicated=control:NoSchedule"],
}


def phase(name):
    return f"--extra-vars=slipway_join_phase={name}"


def test_check_mode_says_what_each_phase_would_do(scenario):
    lab.add_blank("s2")
    lab.command("nic", *lab.hosts())
    scenario.keep({"s2": {"slipway_host_config": SECOND}})
    said = " ".join(scenario.site("--check").output.split())
    for words in (f"https://{lab.address('s2')}:2380 as a learner", "promote second", "mark second"):
        assert words in said
    probes.assert_one_cluster("s1")
    assert not lab.exists("s2", lab.DATA)


def test_a_busy_peer_port_is_named_before_etcd_is_touched(scenario):
    with lab.busy_port("s2", 2380):
        scenario.site(ok=False).assert_fault("s2", "2380", "in use")
    probes.assert_one_cluster("s1")


def test_the_phase_etcd_resumes_after_the_learner_was_announced(scenario, kube, writer):
    scenario.start("site.yml", phase("etcd")).kill_during("Add the server to etcd as a learner")
    assert until("the learner", lambda: probes.members("s1").get(lab.address("s2")))["isLearner"]
    writer.assert_undisturbed()

    scenario.site(phase("etcd"))
    probes.assert_one_cluster("s1", "s2")
    assert probes.members("s1")[lab.address("s2")]["name"] == "second"
    assert "kube-apiserver" not in lab.running("s2")
    assert "second" not in kube.nodes()
    writer.assert_undisturbed()


def test_the_phase_mark_control_plane_only_labels_and_taints(scenario, kube):
    processes = lab.pids()
    scenario.site(phase("mark-control-plane"))
    node = kube.nodes()["second"]
    assert CONTROL_PLANE in node.metadata.labels
    assert ("dedicated", "control", "NoSchedule") in [(item.key, item.value, item.effect) for item in node.spec.taints]
    assert not lab.restarted(processes)


def test_the_phase_update_status_only_says_that_it_is_deprecated(scenario):
    run = scenario.site(phase("update-status"))
    assert not run.changed
    assert any("update-status" in warning and "deprecated" in warning for warning in run.warnings)


def test_a_fresh_controller_completes_three_servers_with_the_same_keys(scenario, kube, writer, secret_survives):
    lab.add_blank("s3")
    lab.command("nic", "s3")
    assert_a_run_completes_three_servers(scenario, kube, writer, secret_survives, "second")


def assert_a_run_completes_three_servers(scenario, kube, writer, secret_survives, second):
    processes = lab.pids(["s1", "a1"])
    # This file is all that a controller keeps, and no token is set.
    lab.KUBECONFIG.unlink()

    scenario.site()

    assert Kube().ca == kube.ca
    probes.assert_one_cluster("s1", "s2", "s3")
    assert kube.ready_nodes() == {"s1", second, "s3", "a1"}
    assert CONTROL_PLANE in kube.nodes()["s3"].metadata.labels
    secret_survives("s1", "s2", "s3")
    assert not lab.restarted(processes)
    writer.assert_undisturbed()


def test_the_advertised_address_reaches_the_service_and_the_balancers(kube):
    expected = {lab.address("s1"), lab.second_address("s2"), lab.address("s3")}

    def published():
        endpoints = client.DiscoveryV1Api(kube.client).read_namespaced_endpoint_slice("kubernetes", "default").endpoints
        return {endpoint.addresses[0] for endpoint in endpoints}

    until("three endpoints", lambda: published() == expected)
    until("a1 to know them", lambda: all(item in lab.read("a1", f"{lab.DATA}/agent/servers.json") for item in expected))


def test_neither_a_moved_default_route_nor_a_new_token_restarts_anything(scenario, kube):
    processes, members = lab.pids(), probes.members("s1")
    lab.ssh("s3", "ip route replace default via 203.0.113.1 dev eth1")
    try:
        scenario.site(overlay={"all": {"slipway_config": {"token": "f3a9c1d07b5e4268"}}})
    finally:
        lab.ssh("s3", "ip route replace default via 192.0.2.1 dev eth0")
    assert not lab.restarted(processes)
    assert probes.members("s1") == members
    assert lab.flag("s3", "kubelet", "node-ip") == [lab.address("s3")]
    assert len(kube.core.list_namespaced_secret("kube-system", label_selector="slipway.k8s/token=standing").items) == 1


def test_a_new_address_for_a_server_is_refused_with_instructions(scenario):
    run = scenario.site(overlay={"s3": {"slipway_host_config": {"node-ip": lab.second_address("s3")}}}, ok=False)
    run.assert_fault("s3", lab.address("s3"), lab.second_address("s3"), "remove_node")
    assert not run.changed
