"""An install of one server and one agent, by each side in turn."""

from __future__ import annotations

from .. import installs, kubeadm, runs
from ..hosts import Hosts
from ..results import Results


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    baseline, names = kubeadm.supply(), [hosts.servers[0], hosts.agents[0]]
    for number in range(1, rounds + 1):
        results.add("small.kubeadm", installs.by_kubeadm(hosts, names, f"small-kubeadm-{number}", baseline).seconds)
        own = installs.by_slipway(hosts, names, f"small-slipway-{number}", runs.packaged([]))
        results.add("small.slipway", own.seconds)
