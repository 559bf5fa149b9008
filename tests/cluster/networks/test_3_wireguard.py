"""The same hosts, built again with WireGuard. Their kernel has none, so wireguard-go runs the device."""

from cluster.harness import lab
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from cluster.networks import site_network as net

KEY = f"{lab.DATA}/agent/wireguard.key"


def peers(host, what="peers"):
    return lab.ssh(host, f"wg show slipway.wg {what}").split()


def own_key(host):
    return lab.ssh(host, f"wg pubkey <{KEY}").strip()


def test_pods_talk_and_a_capture_shows_nothing_of_it(scenario):
    scenario.playbook("reset", CONFIRM)
    scenario.forget()
    config = {**scenario.inventory["all"]["vars"]["slipway_server_config"], "flannel-backend": "wireguard-native"}
    scenario.keep({"all": {"slipway_server_config": config}})
    run, kube = scenario.site("-vvv", "--diff"), Kube()
    with net.pods(kube) as (namespace, addresses):
        assert kube.execute(namespace, net.agent(), "cat /sys/class/net/eth0/mtu") == str(net.MTU - 80)
        net.check_traffic(kube, namespace, addresses)
        packets, page = net.captured(kube, namespace, addresses)
        assert len(packets) > 2000 and page not in packets and "HTTP" not in packets
        lab.ssh(net.agent(), "systemctl kill slipway-wireguard")
        net.captured(kube, namespace, addresses)
    for host in lab.hosts():
        private = lab.read(host, KEY).strip()
        assert lab.ssh(host, f"stat -c %a {KEY}") == "600\n"
        assert private not in run.output + str(kube.nodes()) + lab.ssh(host, "journalctl; cat /proc/*/cmdline || :")
    scenario.site().assert_quiet()


def test_network_policy_holds_in_the_tunnel():
    net.check_policies(range(206, 209))


def test_the_tunnel_follows_external_addresses(scenario, kube):
    config = {
        **scenario.inventory["all"]["vars"]["slipway_server_config"],
        "flannel-backend": "wireguard-native",
        "flannel-external-ip": True,
    }
    own = {
        host: {"slipway_host_config": {**variables["slipway_host_config"], "node-external-ip": lab.address(host)}}
        for host, variables in scenario.inventory["all"]["hosts"].items()
    }
    scenario.site(overlay={"all": {"slipway_server_config": config}, **own})
    until("the endpoint", lambda: peers(net.server(), "endpoints")[1] == f"{lab.address(net.agent())}:51820")
    with net.pods(kube) as (namespace, addresses):
        for address in addresses[net.server()]:
            net.await_output(
                kube, namespace, net.agent(), f"timeout 3 wget -qO- {net.url(address, 8080)}", net.server()
            )
    scenario.site()


def test_peers_follow_a_removal_a_join_and_a_lost_key(scenario):
    first = own_key(net.agent())
    assert peers(net.server()) == [first]
    scenario.remove_node(net.agent())
    until("the peer to go", lambda: not peers(net.server()))
    assert "slipway" not in lab.ssh(net.agent(), "ip link; nft list tables; ls /opt/cni/bin; systemctl list-units")
    scenario.site()
    second = own_key(net.agent())
    until("the new peer", lambda: peers(net.server()) == [second])
    # As on a host that was wiped while its Node stayed.
    lab.ssh(net.agent(), f"rm {KEY} && systemctl stop slipway-wireguard && systemctl restart slipway-sync")
    until("the third key", lambda: peers(net.server()) == [own_key(net.agent())] not in ([first], [second]))
    scenario.playbook("verify")
