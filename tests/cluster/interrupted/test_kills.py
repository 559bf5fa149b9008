"""The run is killed while a task works on a host, and the next run finishes the job.

The kill points are learned from a run that is left alone. SLIPWAY_KILLS chooses among them: `all`, or part of a
task's name. Unset, it is a sample that SLIPWAY_KILL_SEED decides. Each test leaves three working servers.
"""

import os
import random

from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.harness.runs import working_tasks
from cluster.harness.scenario import CONFIRM

SERVERS = ("s1", "s2", "s3")
FLAG = "max-requests-inflight"
PROVISIONING = "Install packages, binaries and kernel settings"
SAMPLE = 1


def kill_points(flow, run):
    # Preflight only reads.
    points = [point for point in working_tasks(run.events) if not point[0].startswith("slipway.k8s.preflight")]
    assert len(points) >= 3, points
    choice = os.environ.get("SLIPWAY_KILLS")
    if not choice:
        points = random.Random(f"{flow} {os.environ.get('SLIPWAY_KILL_SEED', '1')}").sample(points, SAMPLE)
    elif choice != "all":
        points = [point for point in points if choice in point[0]]
    for number, point in enumerate(points, 1):
        print(f"\n{flow}, kill {number} of {len(points)}: {point[0]} ({point[1] + 1})", end=" ", flush=True)
        yield point


def kill_and_converge(scenario, point):
    killed = scenario.start("site.yml").kill_during(*point)
    # A task with nothing to wait for can end before the kill does.
    assert point in working_tasks(killed.events)[-2:], "the kill came too late"
    scenario.site()
    probes.assert_one_cluster(*SERVERS)
    probes.await_servers(*SERVERS)
    assert Kube().ready_nodes() == set(SERVERS)
    assert probes.dns_answers("s1")
    scenario.site("--check").assert_quiet()


def test_a_rolling_restart(scenario, writer):
    def change():
        value = str(int((lab.flag("s1", "kube-apiserver", FLAG) or ["400"])[0]) + 1)
        scenario.keep({"server": {"slipway_server_config": {"kube-apiserver-arg": [f"{FLAG}={value}"]}}})
        return value

    change()
    for point in kill_points("roll", scenario.site()):
        value = change()
        kill_and_converge(scenario, point)
        assert [lab.flag(host, "kube-apiserver", FLAG) for host in SERVERS] == [[value]] * 3
        writer.assert_nothing_lost()


def test_a_join(scenario, writer):
    def take_out(wipe=False):
        """A removed host keeps its packages, which saves time unless the kill is to hit their installation."""
        scenario.remove_node("s3")
        probes.assert_one_cluster("s1", "s2")
        assert not lab.exists("s3", lab.DATA)
        if wipe:
            lab.command("wipe", "s3")

    take_out()
    for point in kill_points("join", scenario.site()):
        take_out(wipe=PROVISIONING in point[0])
        kill_and_converge(scenario, point)
        writer.assert_nothing_lost()


def test_a_bootstrap(scenario):
    for point in kill_points("founding", scenario.first_run):
        if PROVISIONING in point[0]:
            lab.command("wipe", *SERVERS)
            lab.KUBECONFIG.unlink()
        else:
            scenario.playbook("reset", CONFIRM)
        assert not any(lab.exists(host, lab.DATA) for host in SERVERS)
        kill_and_converge(scenario, point)
