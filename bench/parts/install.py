"""An install and one more agent, by each side in turn. Then Slipway with its packaged components, and quiet runs."""

from __future__ import annotations

import time
from pathlib import Path

from ansible_collections.slipway.k8s.plugins.module_utils._model.packaged import NAMES

from .. import cluster, installs, kubeadm, runs
from ..hosts import Hosts
from ..results import Results

QUIET_RUNS = 3


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    baseline = kubeadm.supply()
    for number in range(1, rounds + 1):
        _note(results, "kubeadm", installs.by_kubeadm(hosts, hosts.standard, f"install-kubeadm-{number}", baseline))
        _add_agent(hosts, results, "kubeadm", number, runs.PLAYBOOKS / "kubeadm_add_agent.yml", baseline)
        bare = installs.by_slipway(hosts, hosts.standard, f"install-slipway-{number}", runs.packaged([]))
        _note(results, "slipway", bare)
        _add_agent(hosts, results, "slipway", number, runs.SITE)
        whole = installs.by_slipway(hosts, hosts.standard, f"install-packaged-{number}", runs.packaged(NAMES))
        results.add("install.packaged", whole.seconds)
        _quiet(results, "", number)
        _quiet(results, ".far", number, runs.through_relay())


def _note(results: Results, side: str, install: installs.Install) -> None:
    results.add(f"install.{side}", install.seconds)
    results.add_stages(side, install.stages)


def _add_agent(hosts: Hosts, results: Results, side: str, number: int, playbook: Path, *arguments: str) -> None:
    hosts.add([hosts.newcomer])
    run = runs.playbook(f"add-agent-{side}-{number}", playbook, f"--limit={hosts.newcomer}", *arguments)
    cluster.await_working(hosts.present, hosts.newcomer)
    results.add(f"install.add_agent.{side}", time.monotonic() - run.started)


def _quiet(results: Results, suffix: str, number: int, *arguments: str) -> None:
    def ping() -> float:
        return runs.playbook(f"ping{suffix}-{number}", runs.PLAYBOOKS / "ping.yml", *arguments).seconds

    # Untimed, so that both find their ssh connections open.
    ping()
    for __ in range(QUIET_RUNS):
        results.add(f"install.noop{suffix}", runs.quiet(f"noop{suffix}-{number}", *arguments).seconds)
        results.add(f"install.ping{suffix}", ping())
