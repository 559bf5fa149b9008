"""Which addresses a LoadBalancer Service gets, and the ports that it never takes."""

import json
import time

import pytest
from cluster.harness import application as app
from cluster.harness import lab, probes
from cluster.harness.addons import kubectl
from cluster.harness.kube import Kube, api_ready
from cluster.harness.waiting import until
from kubernetes.client import ApiException

S1, A1, A2 = NODES = [lab.address(host) for host in ("s1", "a1", "a2")]
ENABLE, POOL = "svccontroller.k3s.cattle.io/enablelb", "svccontroller.k3s.cattle.io/lbpool"


def test_ssh_and_the_api_keep_their_ports(scenario, kube):
    with app.applied(app.balancer("ssh", 22), app.balancer("api", 6443)):
        app.await_event("ssh", "22/TCP is reserved for SSH")
        app.await_event("api", "6443/TCP is reserved for the Kubernetes API")
        assert not app.addresses("ssh") and not app.addresses("api")
        assert all(lab.succeeds(host, "true") for host in lab.hosts())
        assert api_ready("s1", kube.ca)
        assert "default/ssh has no address. Port 22/TCP is reserved" in scenario.playbook("status").output


def test_the_oldest_service_keeps_a_port_and_a_class_is_left_alone():
    with app.applied(app.balancer("later", 8000), app.balancer("foreign", 8001, loadBalancerClass="example.com/lb")):
        app.await_event("later", "older Service default/web")
        assert app.addresses("web") == set(NODES)
        assert not app.addresses("later") and not app.addresses("foreign")


def test_a_listener_keeps_its_port_even_if_it_comes_later():
    with lab.busy_port("a2", 8000):
        app.await_addresses("web", [S1, A1])
        app.await_event("web", "in use by a program on the host on a2")
        until("the host's own page", lambda: "Directory listing" in app.page(A2, 8000))
    app.await_addresses("web", NODES)


@pytest.mark.full
def test_a_host_port_keeps_its_port():
    with app.applied(app.deployment("own", "a2", ports=[{"containerPort": 8080, "hostPort": 8000}])):
        app.await_addresses("web", [S1, A1])
        app.await_page("own", A2, 8000)
    app.await_addresses("web", NODES)


def test_local_traffic_keeps_the_clients_address():
    with app.applied(app.balancer("local", 8002, externalTrafficPolicy="Local")):
        app.await_addresses("local", [A1])
        app.await_page(f"[::ffff:{lab.GATEWAY}]", A1, 8002, path="/cgi-bin/client")


@pytest.mark.full
def test_udp_is_forwarded_beside_tcp_on_the_same_port():
    service = app.balancer("names", 8000, protocol="UDP", selector={"k8s-app": "kube-dns"})
    service["metadata"]["namespace"], service["spec"]["ports"][0]["targetPort"] = "kube-system", 53
    app.apply(service)
    app.await_addresses("names", NODES, namespace="kube-system")
    assert until("an answer", lambda: probes.ask_dns(A2, 8000), 20) == "10.43.0.1"
    app.delete("--namespace=kube-system", "service/names")


def test_labels_choose_nodes_and_pools():
    kubectl("label", "nodes", "a1", "a2", f"{ENABLE}=true")
    kubectl("label", "node", "a2", f"{POOL}=edge")
    with app.applied(app.balancer("edge", 8003, labels={POOL: "edge"})):
        app.await_addresses("web", [A1, A2])
        app.await_addresses("edge", [A2])
    kubectl("label", "nodes", "a1", "a2", f"{ENABLE}-", f"{POOL}-")
    app.await_addresses("web", NODES)


def test_a_node_can_add_no_address_and_withdraw_no_other_node():
    node = Kube(user=lab.read("a1", "/var/lib/kubelet/pki/kubelet-client-current.pem")).core
    volume = {"metadata": {"name": "own"}, "spec": {"hostPath": {"path": "/"}}}
    for attempt in (
        lambda: node.patch_node("a1", {"metadata": {"labels": {ENABLE: "true"}}}),
        lambda: node.patch_node_status("a1", {"metadata": {"labels": {POOL: "edge"}}}),
        lambda: node.patch_namespaced_service_status("web", "default", {"status": {"loadBalancer": {"ingress": []}}}),
        lambda: node.create_persistent_volume(volume),
    ):
        with pytest.raises(ApiException, match=r"may not change its labels|is forbidden"):
            attempt()
    seen = set()
    for __ in range(5):
        claimed = [{"type": "ExternalIP", "address": "198.51.100.7"}]
        node.patch_node_status("a1", {"status": {"addresses": claimed}})
        node.patch_node("a1", {"metadata": {"annotations": {"slipway.k8s/load-balancer-ports": json.dumps([1])}}})
        time.sleep(0.2)
        found = app.addresses("web")
        assert {S1, A2} <= found
        seen |= found
    assert seen <= set(NODES)
    app.await_addresses("web", NODES)


@pytest.mark.full
def test_a_dead_nodes_address_is_withdrawn(kube):
    with lab.powered_off("a2"):
        app.await_addresses("web", [S1, A1], 90)
    kube.await_boot("a2")
    app.await_addresses("web", NODES)
