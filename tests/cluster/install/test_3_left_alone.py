"""The cluster recovers with no playbook run."""

from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.waiting import until


def test_units_outlast_the_start_limit_of_systemd():
    for host in lab.hosts():
        limits = lab.units(host, "StartLimitIntervalUSec")
        assert {limits[name] for name in lab.running(host)} == {"0"}
    # By default the sixth start within ten seconds is refused.
    lab.ssh("a2", "for start in $(seq 8); do systemctl restart slipway-balancer || exit; done")
    before = lab.running("a2")["balancer"]
    lab.ssh("a2", f"kill -KILL {before}")
    until("a new balancer", lambda: lab.running("a2")["balancer"] != before and probes.reaches_api("a2"), 30)


def test_the_cluster_returns_after_a_power_cut():
    hosts, components = lab.hosts(), set(lab.pids())
    lab.command("stop", *hosts)
    lab.command("start", *hosts)
    kube = Kube()
    for host in hosts:
        kube.await_boot(host)
    until("every component", lambda: set(lab.pids()) == components)
    workload.check(kube)
