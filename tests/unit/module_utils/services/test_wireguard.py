import base64
from ipaddress import ip_network

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._services import wireguard
from ansible_collections.slipway.k8s.plugins.module_utils._services.sync_peers import Peer

OWN, ONE, TWO = (base64.b64encode(bytes([number]) * 32).decode() for number in range(3))
PEERS = [
    Peer("old", ip_network("10.42.1.0/24"), "192.0.2.1"),
    Peer("new", ip_network("10.42.2.0/24"), "192.0.2.2"),
    Peer("new", ip_network("fd00:42:0:2::/64"), "2001:db8::2"),
]


def choose(old, held=None):
    return wireguard.choose(PEERS, {"old": old, "new": TWO}, OWN, 51820, held or {})


def test_one_tunnel_to_a_node_carries_both_families():
    tunnels, problems = choose(ONE)
    assert (tunnels[TWO], problems) == (("new", "192.0.2.2:51820", {"10.42.2.0/24", "fd00:42:0:2::/64"}), [])


@pytest.mark.parametrize(("key", "said"), [("", ""), (f"{ONE}\n[Peer]", "not valid"), (OWN, "key of this node")])
def test_a_node_without_a_key_of_its_own_costs_only_its_own_tunnel(key, said):
    tunnels, problems = choose(key)
    assert list(tunnels) == [TWO]
    assert [said in problem for problem in problems] == [True] * bool(said)


def test_a_node_that_names_anothers_key_does_not_take_its_place():
    tunnels, [problem] = choose(TWO, {TWO: frozenset(["10.42.2.0/24"])})
    assert tunnels[TWO].node == "new" and problem.startswith("Node old is not routed")
