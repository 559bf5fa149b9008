import json
from ipaddress import IPv6Network

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.network import firewall_ports
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Invalid
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders
from unit.support.builders import file, fresh, interface, plan, text_of

DUAL = {"cluster-cidr": "10.42.0.0/16,fd00:42::/56", "service-cidr": "10.43.0.0/16,fd00:43::/112"}
REVERSED = {key: value.split(",")[::-1] for key, value in DUAL.items()}


def ipv6(name):
    return f"2001:db8::{builders.address(name).rpartition('.')[2]}"


def dual(name, card="eth0", survey=None, **link):
    own = [interface(card, address, **link) for address in (builders.address(name), ipv6(name))]
    return fresh(name, addresses=own, default_interface=card, **survey or {})


def built(surveys, config, **variables):
    found = plan(surveys, {"slipway_server_config": config, **variables})
    assert found.faults == []
    return found


def provision(found, name="s1"):
    return found.steps[name][Task.PROVISION].spec


def written(found, component, name):
    (text,) = [
        each.content for each in builders.components_of(found, "s1")[component].files if each.path.endswith(name)
    ]
    return text


@pytest.mark.parametrize(
    ("config", "order", "api", "dns"),
    [
        (DUAL, "192.0.2.101,2001:db8::101", "192.0.2.11:6443", '"10.43.0.10", "fd00:43::a"'),
        (REVERSED, "2001:db8::101,192.0.2.101", "[2001:db8::11]:6443", '"fd00:43::a", "10.43.0.10"'),
        ({"cluster-cidr": REVERSED["cluster-cidr"]}, "2001:db8::101,192.0.2.101", "192.0.2.11:6443", '"10.43.0.10" ]'),
    ],
)
def test_the_ranges_decide_which_family_comes_first(config, order, api, dns):
    found = built({name: dual(name) for name in ("s1", "a1")}, config)
    assert f"--node-ip={order}" in text_of(found, "a1", "kubelet")
    assert dns in text_of(found, "a1", "kubelet")
    assert found.steps["a1"][Task.IDENTITY].spec.servers == [api]
    assert set(order.split(",")) < set(found.cluster_steps[Task.ADMIT].spec.nodes[0].pin["hosts"])
    assert "https://192.0.2.11:2380" in text_of(found, "s1", "etcd")
    settings = json.loads(written(found, "sync", "sync.json"))
    assert (settings["cluster_cidr"], settings["ipv6"]["cluster_cidr"]) == ("10.42.0.0/16", "fd00:42::/56")


def test_an_ipv4_cluster_ignores_the_ipv6_that_its_hosts_have():
    assert plan({"s1": dual("s1", accept_ra=1, forwards_ipv6=False)}) == plan({"s1": fresh("s1")})


def test_a_node_takes_a_lasting_ipv6_address_and_keeps_it():
    survey = dual("s1")
    survey.addresses.insert(0, interface("eth0", "2001:db8::abcd", fleeting=True))
    variables = {"slipway_config": DUAL}
    surveys = builders.converged(builders.request({"s1": survey}, variables))
    assert surveys["s1"].record.node_ipv6 == "2001:db8::11"
    surveys["s1"].addresses.insert(0, interface("eth0", "2001:db8::2"))
    again = plan(surveys, variables)
    assert (again.faults, again.steps) == ([], {})


@pytest.mark.parametrize(
    ("accept_ra", "forwards", "kept"), [(1, False, True), (2, True, True), (1, True, False), (0, False, False)]
)
def test_routers_are_heard_where_they_were_heard_before(accept_ra, forwards, kept):
    settings = provision(built({"s1": dual("s1", "eth0.7", accept_ra=accept_ra, forwards_ipv6=forwards)}, DUAL)).sysctls
    assert settings["net.ipv6.conf.all.forwarding"] == "1"
    assert settings.get("net.ipv6.conf.eth0/7.accept_ra") == ("2" if kept else None)


def backend(mtu):
    return {"files": {"/n.json": file(json.dumps({"Backend": {"MTU": mtu}}))}}


@pytest.mark.parametrize(
    ("survey", "config", "words"),
    [
        (fresh("s1"), {}, "eth0 has no lasting IPv6 address"),
        (fresh("s1", addresses=[interface("eth0", ipv6("s1"))]), {}, "It has no IPv4 address"),
        (dual("s1"), {"node-ip": "192.0.2.11,2001:db8::99"}, "Use one of: 2001:db8::11"),
        (dual("s1"), {"node-ip": "192.0.2.11,fe80::1"}, "link-local"),
        (dual("s1"), {"cluster-cidr": "10.42.0.0/16,2001:db8::/56"}, "2001:db8::11 lies inside cluster-cidr"),
        (dual("s1"), {"cluster-cidr": "10.42.0.0/16"}, "pods have no IPv6 addresses"),
        (dual("s1"), {"cluster-cidr": "10.42.0.0/16,fd00:42::/40"}, "from /48 to /64"),
        (dual("s1"), {"service-cidr": "10.43.0.0/16,fd00:43::/64"}, "from /108 to /124"),
        (dual("s1"), {"service-cidr": "10.43.0.0/16,fd00:42::/112"}, "overlaps service-cidr"),
        (dual("s1"), {"service-cidr": "fd00:43::/112"}, "IPv6 alone is not supported"),
        (dual("s1"), {"service-cidr": "10.43.0.0/16", "cluster-dns": "fd00:43::a"}, "no range in that family"),
        (dual("s1"), {"cluster-dns": "10.43.0.10,fd00:44::a"}, "Remove it to get fd00:43::a"),
        (dual("s1"), {"kube-controller-manager-arg": "node-cidr-mask-size=25"}, "node-cidr-mask-size-ipv4"),
        (dual("s1"), {"advertise-address": "2001:db8::11"}, "not in the family of service-cidr"),
        (dual("s1"), {**REVERSED, "bind-address": "192.0.2.11"}, "Remove bind-address"),
        (dual("s1", mtu=1300), {}, "Raise the MTU of eth0 to 1330"),
        (dual("s1", survey=backend(1400), mtu=1400), {"flannel-conf": "/n.json"}, "Backend.MTU to 1350 or less"),
        (dual("s1", survey=backend(1200), mtu=1400), {"flannel-conf": "/n.json"}, "Raise Backend.MTU"),
        (
            fresh("s1", addresses=[interface("eth0", "192.0.2.11"), interface("eth1", "2001:db8::11")]),
            {"flannel-backend": "host-gw", "node-ip": "192.0.2.11,2001:db8::11"},
            "through eth0, which does not have",
        ),
        (
            fresh("s1", files={"/r": file("nameserver 127.0.0.53\r\n")}, listings={"/r": {"kind": "file"}}),
            {"resolv-conf": "/r"},
            "/r names 127.0.0.53",
        ),
    ],
)
def test_a_network_that_cannot_work_is_refused(survey, config, words):
    assert words in builders.report(plan({"s1": survey}, {"slipway_config": {**DUAL, **config}}))


@given(st.integers(0, 2**16 - 1), st.integers(48, 64), st.booleans())
def test_any_private_ipv6_range_in_any_spelling_is_taken(number, prefix, exploded):
    pods = IPv6Network((0xFD01 << 112 | number << 80, prefix))
    text = f"10.42.0.0/16 , {pods.exploded.upper() if exploded else pods}"
    settings = builders.host("s1", dual("s1"), {"slipway_config": {"cluster-cidr": text}}).settings
    assert (list(settings.faults), settings["cluster-cidr"]) == ([], ("10.42.0.0/16", str(pods)))


RESOLVED, MANAGER = "/run/systemd/resolve/resolv.conf", "/run/NetworkManager/no-stub-resolv.conf"


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        (["127.0.0.53"], {RESOLVED: ["192.0.2.1"], MANAGER: ["192.0.2.2"]}, RESOLVED),
        (["127.0.1.1"], {MANAGER: ["192.0.2.2"]}, MANAGER),
        (["169.254.169.254", "2001:db8::1"], {}, "/etc/resolv.conf"),
        (["127.0.0.53"], {RESOLVED: ["fe80::1%2", "192.0.2.1"]}, "nameserver 192.0.2.1\n"),
        (["10.43.0.10", "::1", "::ffff:127.0.0.1", "192.0.2.1"], {}, "nameserver 192.0.2.1\n"),
        (["2001:db8::1"], {}, "nameserver 8.8.8.8\n"),
        (["127.0.0.1"], {}, "nameserver 8.8.8.8\n"),
    ],
)
def test_pods_get_name_servers_that_they_can_reach(own, others, expected):
    found = built({"s1": fresh("s1", resolvers={"/etc/resolv.conf": own, **others})}, {})
    path = json.loads(written(found, "kubelet", "kubelet.json"))["resolvConf"]
    assert (path if expected.startswith("/") else written(found, "kubelet", path)) == expected
    assert any("8.8.8.8" in warning for warning in found.warnings) == ("8.8.8.8" in expected)


@pytest.mark.parametrize(
    ("variables", "managed"),
    [
        ({}, True),
        ({"slipway_manage_firewall": "no"}, False),
        ({"manage_firewall": True}, True),
        ({"slipway_manage_firewall": "yes", "manage_firewall": False}, True),
        ({"slipway_firewall_ports": 80}, True),
        ({"slipway_firewall_ports": 80, "manage_firewall": False}, False),
    ],
)
def test_a_firewall_is_opened_unless_refused_and_then_named(variables, managed):
    found = built({"s1": fresh("s1", firewall="ufw")}, {}, **variables)
    assert bool(provision(found).firewall) == managed
    assert any("ufw is active" in warning for warning in found.warnings) != managed


@given(st.integers(1, 65535), st.integers(0, 9), st.sampled_from("-:"), st.sampled_from(["", "/tcp", "/UDP"]))
def test_ports_are_read_as_either_firewall_spells_them(low, more, dash, protocol):
    high = min(low + more, 65535)
    expected = f"{low}{f'-{high}' if high > low else ''}{protocol.lower() or '/tcp'}"
    assert firewall_ports(f"{low}{dash}{high}{protocol},\r\n") == firewall_ports([expected, None]) == (expected,)


@pytest.mark.parametrize("value", [0, "70000", "9-8", "http", "80/icmp", True, {"a": 1}, [[80]], list(range(1, 300))])
def test_what_is_no_port_is_refused(value):
    with pytest.raises(Invalid):
        firewall_ports(value)


@pytest.mark.parametrize(
    ("present", "config", "told"), [(True, {}, True), (False, {}, False), (True, {"flannel-backend": "none"}, False)]
)
def test_network_manager_is_told_of_our_devices(present, config, told):
    files = provision(built({"s1": fresh("s1", network_manager=present)}, config)).files
    assert any("unmanaged-devices+=interface-name:cni0;" in each.content for each in files) == told


def test_the_last_port_is_closed_although_the_list_was_what_managed_the_firewall():
    asked = builders.request({"s1": builders.fresh("s1", firewall="ufw")}, {"slipway_firewall_ports": 80})
    closing = builders.plan(builders.converged(asked)).steps["s1"][Task.PROVISION].spec
    assert closing.firewall.extra_ports == ()
    assert "firewall_ports" not in dump(closing.record)
