"""A timed install on fresh hosts, by either side."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from . import cluster, kubeadm, runs
from .hosts import Hosts


@dataclass(frozen=True)
class Install:
    seconds: float
    # In seconds, by the name of each play.
    stages: dict[str, float]


def by_kubeadm(hosts: Hosts, names: Sequence[str], label: str, *arguments: str) -> Install:
    hosts.fresh(names)
    run = runs.playbook(label, runs.PLAYBOOKS / "kubeadm_install.yml", *arguments)
    kubeadm.export_kubeconfig(names[0])
    return _finished(run, names)


def by_slipway(hosts: Hosts, names: Sequence[str], label: str, *arguments: str) -> Install:
    hosts.fresh(names)
    return _finished(runs.playbook(label, runs.SITE, *arguments), names)


def _finished(run: runs.Run, names: Sequence[str]) -> Install:
    cluster.await_working(names, names[-1])
    seconds = time.monotonic() - run.started
    starts = {"Ansible starts": 0, **run.plays, "Until a pod resolves a name": run.seconds}
    ends = [*list(starts.values())[1:], seconds]
    return Install(seconds, {name: end - start for (name, start), end in zip(starts.items(), ends)})
