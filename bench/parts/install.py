"""An install and one more agent, by each side in turn. On Slipway's cluster, also a run with nothing to change."""

from __future__ import annotations

import time
from pathlib import Path

from .. import cluster, kubeadm, runs
from ..hosts import Hosts
from ..results import Results


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    baseline = kubeadm.supply()
    for number in range(1, rounds + 1):
        _install(hosts, results, "kubeadm", number, runs.PLAYBOOKS / "kubeadm_install.yml", baseline)
        _add_agent(hosts, results, "kubeadm", number, runs.PLAYBOOKS / "kubeadm_add_agent.yml", baseline)
        _install(hosts, results, "slipway", number, runs.SITE, runs.packaged([]))
        _quiet(results, number)
        _add_agent(hosts, results, "slipway", number, runs.SITE)


def _install(hosts: Hosts, results: Results, side: str, number: int, playbook: Path, *arguments: str) -> None:
    hosts.fresh(hosts.standard)
    run = runs.playbook(f"install-{side}-{number}", playbook, *arguments)
    if side == "kubeadm":
        kubeadm.export_kubeconfig(hosts.servers[0])
    cluster.await_working(hosts.present, hosts.agents[-1])
    seconds = time.monotonic() - run.started
    results.add(f"install.{side}", seconds)
    starts = {"Ansible starts": 0, **run.plays, "Until a pod resolves a name": run.seconds}
    ends = [*list(starts.values())[1:], seconds]
    results.add_stages(side, {name: end - start for (name, start), end in zip(starts.items(), ends)})


def _add_agent(hosts: Hosts, results: Results, side: str, number: int, playbook: Path, *arguments: str) -> None:
    hosts.add([hosts.newcomer])
    run = runs.playbook(f"add-agent-{side}-{number}", playbook, f"--limit={hosts.newcomer}", *arguments)
    cluster.await_working(hosts.present, hosts.newcomer)
    results.add(f"install.add_agent.{side}", time.monotonic() - run.started)


def _quiet(results: Results, number: int) -> None:
    results.add("install.noop", runs.quiet(f"noop-{number}").seconds)
    results.add("install.ping", runs.playbook(f"ping-{number}", runs.PLAYBOOKS / "ping.yml").seconds)
