"""VXLAN, with the IPv4 ranges first."""

import contextlib
import socket

import pytest
from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.waiting import until
from cluster.networks import site_network as net

OUTSIDE = "2001:db8::1"


@pytest.fixture(scope="module")
def web(scenario):
    if not scenario.converged:
        scenario.converge()
    with net.pods(Kube()) as found:
        yield found


def is_open(host, port):
    """Nothing listens, so a host that lets the packet in answers with a reset."""
    try:
        socket.create_connection((lab.address(host), port), 1).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return True


def caller_seen_outside(kube, namespace, pod):
    with socket.create_server((OUTSIDE, 0), family=socket.AF_INET6) as listener, contextlib.suppress(TimeoutError):
        listener.settimeout(1)
        kube.execute(namespace, pod, f"timeout 2 wget -qO- {net.url(OUTSIDE, listener.getsockname()[1])}")
        connection, caller = listener.accept()
        connection.close()
        return caller[0]
    return None


def test_the_second_card_carries_everything(kube):
    for host, node in kube.nodes().items():
        internal = [entry.address for entry in node.status.addresses if entry.type == "InternalIP"]
        assert internal == [lab.second_address(host), net.ipv6(host)]
        assert f"local {lab.second_address(host)} dev eth1" in lab.ssh(host, "ip -d link show slipway.vx")
    own = lab.second_address(net.server())
    assert list(probes.members(net.server())) == lab.flag(net.server(), "kube-apiserver", "advertise-address") == [own]


def test_pods_and_services_talk_in_both_families_through_both_firewalls(kube, web):
    assert "Status: active" in lab.ssh(net.server(), "ufw status")
    assert lab.succeeds(net.agent(), "firewall-cmd --state")
    net.check_traffic(kube, *web)
    for pod in lab.hosts():
        assert kube.execute(web[0], pod, "cat /sys/class/net/eth0/mtu") == str(net.MTU - 50)
        for address in ("10.43.0.10", "fd00:43::a"):
            net.await_output(
                kube, web[0], pod, f"nslookup kubernetes.default.svc.cluster.local {address}", "Address: 10.43.0.1"
            )


def test_hosts_and_pods_of_other_hosts_reach_each_other_in_ipv6(kube, web):
    namespace, addresses = web
    for host, other in (lab.hosts(), lab.hosts()[::-1]):
        lab.python(host, "import socket, sys; socket.create_connection((sys.argv[1], 8080), 5)", addresses[other][1])
        net.await_output(kube, namespace, host, f"nc -w 2 {net.ipv6(other)} 22 </dev/null", "SSH-2.0")


def test_vxlan_carries_a_page_in_the_clear(kube, web):
    packets, page = net.captured(kube, *web)
    assert page in packets


def test_network_policy_holds_in_both_families_behind_both_firewalls():
    net.check_policies(range(200, 203))


def test_no_stub_reaches_a_pod(kube):
    for host in lab.hosts():
        assert "nameserver 127.0.0." in lab.read(host, "/etc/resolv.conf")
    namespace = "default"
    for host in lab.hosts():
        pod = workload.web_pod(f"resolver-{host}", host)
        kube.core.create_namespaced_pod(namespace, {**pod, "spec": {**pod["spec"], "dnsPolicy": "Default"}})
    for name in (f"resolver-{host}" for host in lab.hosts()):
        listed = until(name, lambda name=name: kube.execute(namespace, name, "grep nameserver /etc/resolv.conf"))
        assert listed == "nameserver 203.0.113.1"
        kube.core.delete_namespaced_pod(name, namespace)
    assert {restarts for _, _, restarts in kube.containers("kube-system")} == {0}


def test_a_forwarding_host_still_hears_routers():
    assert lab.read(net.agent(), "/proc/sys/net/ipv6/conf/eth1/forwarding").strip() == "1"
    assert "dev eth1" in net.advertised_route()
    net.advertise_router(0)
    until("the router to be withdrawn", lambda: not net.advertised_route(), 10)


def test_network_manager_leaves_our_devices_alone(web):
    states = dict(line.split(":") for line in lab.ssh(net.agent(), "nmcli -t -f DEVICE,STATE device").splitlines())
    assert {"cni0", "slipway.vx", "eth0"} <= states.keys()
    assert {state for device, state in states.items() if device != "lo"} == {"unmanaged"}


def test_nodes_keep_their_addresses_once_node_ip_is_gone(scenario):
    scenario.site(overlay={host: {"slipway_host_config": {}} for host in lab.hosts()}).assert_quiet()


def test_ports_and_masquerading_follow_the_inventory(scenario, kube, web):
    def open_ports():
        return lab.each(lambda host: {port for port in (9100, 9201, 9300) if is_open(host, port)})

    assert open_ports() == {host: {9100, 9201} for host in lab.hosts()}
    assert caller_seen_outside(kube, web[0], net.agent()) is None
    config = {**scenario.inventory["all"]["vars"]["slipway_server_config"], "flannel-ipv6-masq": True}
    scenario.site(overlay={"all": {"slipway_firewall_ports": 9300, "slipway_server_config": config}})
    # The server's operator had opened 9100 before.
    assert open_ports() == {net.server(): {9100, 9300}, net.agent(): {9300}}
    for host in lab.hosts():
        assert caller_seen_outside(kube, web[0], host) == net.ipv6(host, "2001:db8")
