"""One address for the API, whichever servers are up."""

import contextlib
import json
import time

import pytest
from cluster.access import clients
from cluster.access.clients import SERVERS, VIP, holders
from cluster.harness import kube, lab, probes
from cluster.harness.waiting import until
from cluster.harness.writer import Writer


def with_address(address):
    return {"all": {"slipway_api_vip": address}}


def member(host):
    return json.loads(probes.etcdctl(host, "endpoint status --write-out=json"))[0]["Status"]


def leader():
    return next(host for host in SERVERS if (found := member(host))["leader"] == found["header"]["member_id"])


def make_leader(host):
    if (current := leader()) != host:
        probes.etcdctl(current, f"move-leader {member(host)['header']['member_id']:x}")


def await_a_write():
    identity = clients.administrator()
    body = {"metadata": {"generateName": "floating-"}}

    def written():
        return clients.status("/api/v1/namespaces/default/configmaps", identity, body=body, seconds=1) == 201

    until("a write", written, 60, pause=0.05)


def await_all():
    probes.await_servers(*SERVERS)
    for host in SERVERS:
        until(f"{host} to be fit", lambda host=host: json.loads(lab.read(host, "/run/slipway/vip.json"))["ready"])


@contextlib.contextmanager
def cut_off(host):
    """From the other servers."""
    rules = [
        f"{chain} {side} {lab.address(other)} -j DROP"
        for other in set(SERVERS) - {host}
        for chain, side in (("INPUT", "-s"), ("OUTPUT", "-d"))
    ]
    lab.ssh(host, "; ".join(f"iptables -I {rule}" for rule in rules))
    try:
        yield
    finally:
        lab.ssh(host, "; ".join(f"iptables -D {rule}" for rule in rules))


@pytest.mark.before_converge
def test_the_mirror_has_the_version_to_start_from(scenario):
    assert lab.versions("old")["slipway_version"] == scenario.inventory["all"]["vars"]["slipway_version"]


@pytest.mark.before_converge
def test_an_address_that_is_in_use_or_on_no_network_is_refused(scenario):
    scenario.site(overlay=with_address(lab.GATEWAY), ok=False).assert_fault("s1", "slipway_api_vip", "in use")
    scenario.site(overlay=with_address("198.51.100.9"), ok=False).assert_fault("s1", "on no server's network")
    assert not lab.exists("s1", lab.DATA)


def test_one_server_holds_it_and_nodes_do_not_use_it(scenario):
    assert kube.exported()["clusters"][0]["cluster"]["server"] == f"https://{VIP}:6443"
    [holder] = holders()
    assert f"{VIP}, held by {holder}" in scenario.playbook("status").output
    assert VIP not in lab.read("a1", "/run/slipway/haproxy.cfg") + str(kube.Kube().nodes())
    scenario.site().assert_quiet()


def test_an_election_alone_does_not_move_it():
    [holder] = holders()
    other = next(host for host in SERVERS if host != holder)
    make_leader(other)
    since = lab.ssh(holder, "date +%s").strip()
    with lab.powered_off(other):
        time.sleep(1)
        await_a_write()
    await_all()
    assert holders() == [holder]
    assert "Entering" not in lab.ssh(holder, f"journalctl --unit=slipway-vip --since=@{since}")


@pytest.mark.parametrize("leads", [False, True])
def test_a_write_succeeds_after_its_holder_loses_power(leads):
    [holder] = holders()
    make_leader(holder if leads else next(host for host in SERVERS if host != holder))
    started = time.monotonic()
    with lab.powered_off(holder):
        await_a_write()
        print(f"A write took {time.monotonic() - started:.1f} s.")
        [heir] = holders(set(SERVERS) - {holder})
    await_all()
    assert holders() == [heir]


def test_after_a_partition_one_server_holds_it():
    [holder] = holders()
    with cut_off(holder):
        until("another to take it", lambda: holders(set(SERVERS) - {holder}))
    until("one holder", lambda: len(holders()) == 1, 15)
    await_all()
    await_a_write()


def test_a_client_loses_no_request_in_a_rolling_restart(scenario):
    writer = Writer("a1", VIP)
    writer.start()
    audit = {"kube-apiserver-arg": ["audit-log-path=/var/log/audit.json", "audit-policy-file=/etc/audit.yaml"]}
    rules = [{"level": "Metadata", "users": ["alice"]}]
    for host in SERVERS:
        lab.write(
            host, "/etc/audit.yaml", json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules})
        )
    scenario.keep({"server": {"slipway_host_config": audit}})
    before = lab.pids()
    scenario.site()
    assert {host for host, name in lab.restarted(before) if name == "kube-apiserver"} == set(SERVERS)
    writer.assert_undisturbed()
    writer.stop()


def test_a_client_loses_no_request_in_an_upgrade(scenario):
    writer, new = Writer("a1", VIP), lab.versions("new")
    writer.start()
    scenario.keep({"all": new})
    scenario.site()
    assert {lab.version(host, "kube-apiserver") for host in SERVERS} == {new["slipway_version"]}
    writer.assert_undisturbed()
    writer.stop()
