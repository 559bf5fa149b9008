"""Before the install: two cards, two firewalls, two resolver stubs and NetworkManager."""

import pytest
from cluster.harness import lab
from cluster.harness.waiting import until
from cluster.networks import site_network as net

pytestmark = pytest.mark.before_converge

INSTALL = "export DEBIAN_FRONTEND=noninteractive; apt-get update && apt-get install -y --no-install-recommends iproute2"
SERVER = f"""{INSTALL} ufw systemd-resolved && ufw allow 22/tcp && ufw allow 9100/tcp comment mine &&
ufw default reject routed && ufw --force enable && systemctl restart systemd-resolved &&
ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf"""
AGENT = f"{INSTALL} firewalld network-manager && systemctl start firewalld NetworkManager"
OWN_CARDS = "[main]\ndns=none\n[keyfile]\nunmanaged-devices=interface-name:eth*\n"


def rewire(host):
    """As under Vagrant, the first address of the default route's card is the same on every host."""
    own = f"{lab.address(host)}/24 dev eth0"
    commands = [
        f"address replace {net.SHARED_ADDRESS}/24 dev eth0",
        f"address delete {own}",
        f"address add {own}",
        "route replace default via 192.0.2.1",
        f"link set eth1 mtu {net.MTU}",
        f"address replace {net.ipv6(host)}/64 dev eth1 nodad",
    ]
    lab.ssh(host, "ip -batch -", stdin="\n".join(commands) + "\n")


def test_hosts_that_resolve_to_one_address_are_refused(scenario):
    lab.command("nic", *lab.hosts())
    lab.write(net.server(), "/etc/systemd/resolved.conf.d/site.conf", "[Resolve]\nDNS=203.0.113.1\n")
    lab.write(net.agent(), "/etc/NetworkManager/conf.d/10-site.conf", OWN_CARDS)
    lab.write(net.agent(), "/etc/resolv.conf", "nameserver 127.0.0.1\nnameserver 203.0.113.1\n")
    lab.each(lambda host: lab.ssh(host, SERVER if host == net.server() else AGENT))
    lab.each(rewire)
    until("an advertised route", lambda: net.advertise_router(9000) or net.advertised_route(), 15)

    route = f"ip route replace default via {lab.GATEWAY}"
    lab.each(lambda host: lab.ssh(host, f"{route} src {net.SHARED_ADDRESS}"))
    run = scenario.site(overlay={host: {"slipway_host_config": {}} for host in lab.hosts()}, ok=False)
    lab.each(lambda host: lab.ssh(host, route))
    for host in lab.hosts():
        run.assert_fault(host, f"all have the address {net.SHARED_ADDRESS}")
