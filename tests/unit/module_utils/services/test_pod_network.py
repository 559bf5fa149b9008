import json
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths, process
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._services import checksum_offload, cni_config, pod_network
from ansible_collections.slipway.k8s.plugins.module_utils._services.sync_peers import Peer

PEER = Peer("two", IPv4Network("10.42.2.0/24"), "192.0.2.12")
PEER6 = Peer("two", IPv6Network("fd00:42:0:2::/64"), "2001:db8::12")
IPV6 = pod_network.Family("2001:db8::11", IPv6Network("fd00:42::/56"), IPv6Network("fd00:42:0:1::/64"), [PEER6])
ROUTES = "ip -4 -o route show table all proto 117"
# What the programs print on a node that is in order and has one peer.
IN_ORDER = {
    "ip -d -o link show dev eth0": "2: eth0: <BROADCAST,UP> mtu 1500 state UP",
    "ip -d -o link show dev slipway.vx": "3: slipway.vx: <BROADCAST,UP> mtu 1450 \\ link/ether 0e:53:0a:2a:01:00 "
    "\\ vxlan id 1 local 192.0.2.11 dev eth0 srcport 0 0 dstport 8472 nolearning",
    "ip -4 -o address show dev slipway.vx scope global": "3: slipway.vx inet 10.42.1.0/32 scope global",
    "ip -4 neigh show dev slipway.vx nud permanent": "10.42.2.0 lladdr 0e:53:0a:2a:02:00 PERMANENT",
    "bridge fdb show dev slipway.vx": "0e:53:0a:2a:02:00 dst 192.0.2.12 self permanent",
    ROUTES: "10.42.2.0/24 via 10.42.2.0 dev slipway.vx onlink\n10.9.0.0/24 via 192.0.2.9 dev eth0 table 7",
    "iptables -t nat -C POSTROUTING -j SLIPWAY-POSTROUTING": "",
    "iptables -t filter -C FORWARD -j SLIPWAY-FORWARD": "",
    "iptables -t nat -S POSTROUTING": "-P POSTROUTING ACCEPT\n-A POSTROUTING -j SLIPWAY-POSTROUTING",
    "iptables -t filter -S FORWARD": "-P FORWARD DROP\n-A FORWARD -j SLIPWAY-FORWARD",
    "iptables -t nat -S SLIPWAY-POSTROUTING": "-N SLIPWAY-POSTROUTING\n"
    "-A SLIPWAY-POSTROUTING -s 10.42.0.0/16 -d 10.42.0.0/16 -j RETURN\n"
    "-A SLIPWAY-POSTROUTING -s 10.42.0.0/16 -d 224.0.0.0/4 -j RETURN\n"
    "-A SLIPWAY-POSTROUTING -s 10.42.0.0/16 -j MASQUERADE --random-fully",
    "iptables -t filter -S SLIPWAY-FORWARD": "-N SLIPWAY-FORWARD\n"
    "-A SLIPWAY-FORWARD -s 10.42.0.0/16 -j ACCEPT\n-A SLIPWAY-FORWARD -d 10.42.0.0/16 -j ACCEPT",
}


class Host:
    def __init__(self):
        self.prints, self.changes, self.refusal = dict(IN_ORDER), [], ""

    def run(self, argv, input=None, check=True):
        line = " ".join(argv).replace(" -w 10", "")
        if {"show", "-S", "-C"} & set(argv):
            return CompletedProcess(argv, int(line not in self.prints), self.prints.get(line, ""), "")
        self.prints.pop(line.replace(" -D ", " -C "), None)
        self.changes += input.splitlines() if input else [line]
        return CompletedProcess(argv, int(bool(self.refusal)), "", self.refusal)


@pytest.fixture
def host(monkeypatch, tmp_path):
    host = Host()
    monkeypatch.setattr(process, "run", host.run)
    monkeypatch.setattr(process, "which", lambda name: name)
    monkeypatch.setattr(paths, "CNI_CONFIG", str(tmp_path / "conflist"))
    monkeypatch.setattr(cni_config, "BANDWIDTH_PLUGIN", str(tmp_path / "bandwidth"))
    return host


def converge(peers=(PEER,), ipv6=None, **options):
    network = {"backend": "vxlan", "interface": "eth0", **options}
    ipv4 = pod_network.Family("192.0.2.11", IPv4Network("10.42.0.0/16"), IPv4Network("10.42.1.0/24"), peers)
    return pod_network.converge(network, ipv4, ipv6)


def plugins():
    return json.loads(Path(paths.CNI_CONFIG).read_text())["plugins"]


def test_a_host_in_order_is_left_alone(host):
    converge()
    assert converge() == (["two"], [], [])
    assert host.changes == []


def test_one_peer_replaces_another(host):
    converge([Peer("three", IPv4Network("10.42.3.0/24"), "192.0.2.13")])
    assert host.changes == [
        "fdb del 0e:53:0a:2a:02:00 dev slipway.vx dst 192.0.2.12 self",
        "fdb replace 0e:53:0a:2a:03:00 dev slipway.vx dst 192.0.2.13 self permanent",
        "neigh del 10.42.2.0 dev slipway.vx",
        "neigh replace 10.42.3.0 lladdr 0e:53:0a:2a:03:00 dev slipway.vx nud permanent",
        "route del 10.42.2.0/24 proto 117",
        "route replace 10.42.3.0/24 via 10.42.3.0 dev slipway.vx proto 117 onlink",
    ]


@pytest.mark.parametrize(("option", "word"), [("vni", "id"), ("port", "dstport"), ("mtu", "mtu")])
def test_a_device_that_differs_is_recreated(host, option, word):
    converge(**{option: 1300})
    assert host.changes[0] == "ip link delete dev slipway.vx"
    assert f" {word} 1300" in host.changes[1]


def test_the_cni_list_follows_backend_plugins_and_user(host):
    converge()
    assert (plugins()[0]["mtu"], plugins()[-1]["type"]) == (1450, "portmap")
    Path(cni_config.BANDWIDTH_PLUGIN).touch()
    converge(backend="host-gw")
    assert (plugins()[0]["mtu"], plugins()[-1]["type"]) == (1500, "bandwidth")
    converge(cni_conf='{"plugins": ["mine"]}')
    assert plugins() == ["mine"]


def test_a_peer_off_the_subnet_does_not_hold_this_node_back(host):
    host.refusal = "Error: Nexthop has invalid gateway.\nCommand failed -:1"
    outcome = converge(backend="host-gw")
    assert outcome.routed == []
    assert "invalid gateway" in outcome.problems[0]
    assert "two at 192.0.2.12" in outcome.problems[1]
    assert plugins()


def test_no_cni_list_without_a_network(host):
    with pytest.raises(SlipwayError, match="eth9 does not exist"):
        converge(interface="eth9")
    assert not Path(paths.CNI_CONFIG).exists()


def test_flushed_rules_come_back(host):
    host.prints["iptables -t filter -S SLIPWAY-FORWARD"] = "-N SLIPWAY-FORWARD"
    host.prints["iptables -t filter -S FORWARD"] = "-P FORWARD DROP"
    converge()
    assert host.changes[0] == "*filter"
    assert host.changes[-2:] == ["COMMIT", "iptables -t filter -A FORWARD -j SLIPWAY-FORWARD"]


@pytest.mark.parametrize("last", ["-j REJECT --reject-with icmp-host-prohibited", '-m comment --comment "a b" -j DROP'])
def test_the_jump_moves_before_a_rule_that_stops_everything(host, last):
    rules = ("-j KUBE-FORWARD", "-s 198.51.100.7/32 -j DROP", last, "-j SLIPWAY-FORWARD")
    host.prints["iptables -t filter -S FORWARD"] = "\n".join(["-P FORWARD ACCEPT", *(f"-A FORWARD {r}" for r in rules)])
    converge()
    assert host.changes == [f"iptables -t filter {how} -j SLIPWAY-FORWARD" for how in ("-D FORWARD", "-I FORWARD 3")]


def test_the_tunnel_computes_its_own_checksums_over_vmxnet3(host, monkeypatch, tmp_path):
    turned_off = []
    monkeypatch.setattr(checksum_offload, "LINKS", str(tmp_path))
    monkeypatch.setattr(checksum_offload, "turn_off", lambda device: turned_off.append(device) or [])
    (tmp_path / "eth0/lower_ens192").mkdir(parents=True)
    (tmp_path / "ens192/device").mkdir(parents=True)
    converge()
    assert not turned_off
    (tmp_path / "ens192/device/driver").symlink_to("../../drivers/vmxnet3")
    converge()
    assert turned_off == ["slipway.vx"]


@pytest.mark.parametrize("bridge", [False, True])
def test_removal_takes_the_bridge_only_on_request(host, bridge):
    host.prints["ip -d -o link show dev cni0"] = "4: cni0: <UP>"
    converge()
    pod_network.remove(bridge=bridge)
    assert ("ip link delete dev cni0" in host.changes) == bridge
    assert {"route del 10.42.2.0/24 proto 117", "iptables -t nat -X SLIPWAY-POSTROUTING"} <= set(host.changes)
    assert not Path(paths.CNI_CONFIG).exists()


def test_ipv6_shares_the_tunnel(host):
    assert converge(ipv6=IPV6).routed == ["two"]
    assert host.changes[:3] == [
        "address add fd00:42:0:1::/128 dev slipway.vx nodad",
        "neigh replace fe80::53:a2a:200 lladdr 0e:53:0a:2a:02:00 dev slipway.vx nud permanent",
        "route replace fd00:42:0:2::/64 via fe80::53:a2a:200 dev slipway.vx proto 117",
    ]
    assert plugins()[0]["ipam"]["ranges"] == [[{"subnet": "10.42.1.0/24"}], [{"subnet": "fd00:42:0:1::/64"}]]


def test_a_peer_with_no_end_of_the_tunnel_loses_its_ipv6_route(host):
    host.prints[ROUTES.replace("-4", "-6")] = "fd00:42:0:2::/64 via fe80::53:a2a:200 dev slipway.vx metric 1024"
    assert converge([], IPV6).routed == []
    assert "route del fd00:42:0:2::/64 proto 117" in host.changes


def test_host_gw_routes_ipv6_to_the_peers_ipv6_address(host):
    converge(ipv6=IPV6, backend="host-gw")
    assert "route replace fd00:42:0:2::/64 via 2001:db8::12 dev eth0 proto 117" in host.changes


@pytest.mark.parametrize(
    ("backend", "masquerade", "matches"),
    [("vxlan", True, [""]), ("vxlan", False, [" -d 2001:db8::12/128"]), ("host-gw", False, [])],
)
def test_ipv6_is_masqueraded_on_request_and_towards_nodes_beside_the_tunnel(host, backend, masquerade, matches):
    converge(ipv6=IPV6._replace(masquerade=masquerade), backend=backend)
    assert [line for line in host.changes if "MASQUERADE" in line] == [
        f"-A SLIPWAY-POSTROUTING -s fd00:42::/56{match} -j MASQUERADE --random-fully" for match in matches
    ]
    assert "ip6tables -t nat -A POSTROUTING -j SLIPWAY-POSTROUTING" in host.changes


def test_a_link_too_small_for_ipv6_is_explained(host):
    host.prints["ip -d -o link show dev eth0"] = "2: eth0: <UP> mtu 1300"
    with pytest.raises(SlipwayError, match="MTU of 1250"):
        converge(ipv6=IPV6)
