"""The agent a2 comes and goes. Needs the three servers."""

from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube

OWN_FILES = f"/etc /opt {lab.DATA}/config {lab.DATA}/components"


def test_an_agent_joins_under_a_limit_while_a_server_is_off(scenario, writer):
    lab.add_blank("a2")
    lab.command("nic", "a2")
    others = ["s2", "s3", "a1"]

    def files():
        return lab.each(lambda host: lab.files(host, OWN_FILES), others)

    with lab.powered_off("s1"):
        probes.await_servers("s2", "s3")
        processes, before = lab.pids(others), files()
        assert "nodes outside it are not listed" in scenario.site("--limit=a2").output
        assert "a2" in Kube().ready_nodes()
        assert files() == before
        assert not lab.restarted(processes)
    probes.await_servers("s1")
    Kube().await_boot("s1")
    workload.check(Kube())
    writer.assert_nothing_lost()


def test_an_unreachable_agent_does_not_hold_up_the_others(scenario):
    """It leaves a2 off."""
    lab.command("stop", "a2")
    scenario.keep({"agent": {"slipway_agent_config": {"kubelet-arg": ["max-pods=99"]}}})
    run = scenario.site(ok=False)
    assert run.hosts_with("unreachable") == {"a2"}
    assert not run.hosts_with("failures"), run.tail
    assert lab.flag("a1", "kubelet", "max-pods") == ["99"]


def test_a_host_missing_from_the_inventory_is_reported_and_stays_until_it_is_removed(scenario, kube):
    lab.command("remove", "a2")
    run = scenario.site()
    assert any("a2" in warning and "inventory" in warning for warning in run.warnings)
    assert "a2" in kube.nodes()
    scenario.remove_node("a2")
    assert "a2" not in kube.nodes()
