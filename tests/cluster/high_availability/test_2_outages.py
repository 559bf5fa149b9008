"""Servers that go away without warning."""

import time

import pytest
from cluster.harness import application as app
from cluster.harness import lab, probes, workload
from cluster.harness.addons import get
from cluster.harness.kube import Kube
from cluster.harness.waiting import until

pytestmark = pytest.mark.full

SERVERS = ("s1", "s2", "s3")
RECOVERY = 30


@pytest.mark.parametrize("server", SERVERS)
def test_the_cluster_works_with_one_server_powered_off(server, writer):
    with lab.powered_off(server):
        deadline = time.monotonic() + RECOVERY

        def recovers(host):
            until(f"{host} to reach the API", lambda: probes.reaches_api(host), deadline - time.monotonic())

        lab.each(recovers, set(lab.hosts()) - {server})
        # The scheduler and the controller manager may first have to elect new leaders.
        with workload.web_pods(Kube(), ["a1", "a2"], seconds=2 * RECOVERY):
            print(f"new pods ran {time.monotonic() - deadline + RECOVERY:.0f} s after the power cut", end=" ")
    probes.await_servers(*SERVERS)
    Kube().await_boot(server)
    writer.assert_nothing_lost()


def test_addresses_and_volumes_come_with_the_leading_server_powered_off(monkeypatch, tmp_path):
    leader = get("kube-system", "lease", "slipway-controllers")["spec"]["holderIdentity"]
    other = next(server for server in SERVERS if server != leader)
    (tmp_path / "kubeconfig").write_text(lab.KUBECONFIG.read_text().replace(lab.address("s1"), lab.address(other)))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    with lab.powered_off(leader):
        until("the API", lambda: app.apply(app.deployment("web", "a1"), app.balancer("web", 8000)) is None, RECOVERY)
        with app.applied(app.stateful_set("db", "a2")):
            app.await_page("web", lab.address("a2"), 8000, seconds=3 * RECOVERY)
            app.await_starts("db", 1)
        app.delete("persistentvolumeclaim/data-db-0", "deployment/web", "service/web")
    probes.await_servers(*SERVERS)
    Kube().await_boot(leader)


def test_site_starts_a_cluster_whose_units_are_all_stopped(scenario, writer):
    components, members = set(lab.pids()), probes.members("s1")
    lab.each(lambda host: lab.ssh(host, "systemctl stop 'slipway-*'"), SERVERS)
    assert not lab.pids(SERVERS)
    scenario.site()
    assert set(lab.pids()) == components
    assert probes.members("s1") == members
    assert Kube().ready_nodes() == set(lab.hosts())
    writer.assert_nothing_lost()
