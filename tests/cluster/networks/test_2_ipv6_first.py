"""The same hosts, reset and built again with host routes and the IPv6 ranges first."""

from cluster.harness import lab
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.networks import site_network as net

CONFIG = {
    "flannel-backend": "host-gw",
    "cluster-cidr": "fd00:42::/56,10.42.0.0/16",
    "service-cidr": "fd00:43::/112,10.43.0.0/16",
    "cluster-dns": "fd00:43::53,10.43.0.53",
}


def test_reset_leaves_nothing_of_either_family(scenario):
    scenario.playbook("reset", CONFIRM)
    for host in lab.hosts():
        left = lab.ssh(host, "ip -6 route; ip link; ip6tables-save; iptables-save")
        assert [word for word in ("slipway", "SLIPWAY", "cni0", "KUBE-") if word in left] == []
    settings = lab.ssh(net.agent(), "NetworkManager --print-config")
    assert "interface-name:eth*" in settings
    assert "cni0" not in settings


def test_host_routes_with_ipv6_first(scenario):
    scenario.keep({"all": {"slipway_server_config": CONFIG}})
    scenario.site()
    kube = Kube()
    assert kube.core.read_namespaced_service("kubernetes", "default").spec.cluster_ip == "fd00:43::1"
    assert f"via {net.ipv6(net.server())} dev eth1" in lab.ssh(net.agent(), "ip -6 route show proto 117")
    with net.pods(kube) as (namespace, addresses):
        assert all(first.startswith("fd00:42:") for first, _ in addresses.values())
        assert kube.execute(namespace, net.agent(), "cat /sys/class/net/eth0/mtu") == str(net.MTU)
        net.check_traffic(kube, namespace, addresses)
    scenario.site().assert_quiet()


def test_network_policy_holds_with_host_routes():
    net.check_policies(range(203, 206))
