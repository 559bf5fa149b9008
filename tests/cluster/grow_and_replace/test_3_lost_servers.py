"""Servers that are wiped or die. Needs the three servers and a1."""

from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.harness.waiting import until

SERVERS = ("s1", "s2", "s3")


def test_a_wiped_first_server_bootstraps_nothing_and_then_rejoins(scenario, kube, writer, secret_survives):
    old_member = probes.members("s2")[lab.address("s1")]["ID"]
    with lab.powered_off("s2", "s3"):
        lab.command("wipe", "s1")
        run = scenario.site(ok=False)
        run.assert_fault("s2", "could not be read")
        assert not run.changed
        assert not lab.exists("s1", lab.DATA)
    probes.await_servers("s2", "s3")

    scenario.site()

    probes.assert_one_cluster(*SERVERS)
    assert probes.members("s1")[lab.address("s1")]["ID"] != old_member
    assert Kube().ca == kube.ca
    assert Kube().ready_nodes() == {"s1", "second", "s3", "a1"}
    secret_survives(*SERVERS)
    writer.assert_nothing_lost()


def balanced_servers(host):
    """Those on disk, and those in the running haproxy."""
    settings = f"{lab.DATA}/config/balancer.json"
    script = f"from slipway._services.balancer import *; print(backends(load_settings('{settings}')))"
    running = lab.ssh(host, f'PYTHONPATH=/opt/slipway/node.pyz python3 -c "{script}"')
    assert lab.address("s1") in running
    return running + lab.read(host, f"{lab.DATA}/agent/servers.json")


def test_removal_needs_confirmation(scenario):
    run = scenario.playbook("remove_node", "--extra-vars=slipway_remove=s3", ok=False)
    assert "slipway_confirm" in "".join(run.faults)
    probes.assert_one_cluster(*SERVERS)


def test_a_dead_server_is_removed_and_a_new_one_takes_its_address(scenario, kube, writer):
    lab.command("stop", "s3")
    probes.await_servers("s1", "s2")

    refused = scenario.remove_node("s2", ok=False)
    assert "quorum" in "".join(refused.faults), refused.faults
    assert len(probes.members("s1")) == 3
    assert not kube.nodes()["second"].spec.unschedulable

    scenario.remove_node("s3")
    probes.assert_one_cluster("s1", "s2")
    assert "s3" not in kube.nodes()
    for host in ("s1", "s2", "a1"):
        until(f"{host} to forget s3", lambda host=host: lab.address("s3") not in balanced_servers(host), 90)

    lab.command("wipe", "s3")
    scenario.site()
    probes.assert_one_cluster(*SERVERS)
    assert "s3" in kube.ready_nodes()
    writer.assert_nothing_lost()
