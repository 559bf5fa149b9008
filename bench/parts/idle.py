"""What Slipway's own services cost an idle agent, and whether a Node's heartbeat makes them work."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from lab.system import LabError

from .. import cluster
from ..hosts import Hosts, on
from ..results import Results

# The sync service looks its routes over once a minute, and that is part of its cost.
WINDOW = 62
HEARTBEATS = 20
PATTERNS = {"own": "node[.]pyz", "haproxy": "haproxy[.]cfg"}


@dataclass
class Usage:
    processes: int = 0
    megabytes: float = 0
    # With that of the programs which they have run.
    cpu_seconds: float = 0
    # Page faults of those programs. Routes are read and set with `ip`, so no route work goes without some.
    faults_of_children: int = 0


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    cluster.ensure(hosts)
    agent = next(name for name in hosts.present if name not in hosts.servers)
    before, started = {kind: usage_on(agent, kind) for kind in PATTERNS}, time.monotonic()
    time.sleep(WINDOW)
    after, seconds = {kind: usage_on(agent, kind) for kind in PATTERNS}, time.monotonic() - started
    if after["own"].faults_of_children == before["own"].faults_of_children:
        raise LabError(f"The sync service on {agent} was not seen looking its routes over.")
    for kind, usage in after.items():
        results.add(f"idle.{kind}.memory", usage.megabytes)
        results.add(f"idle.{kind}.cpu", 100 * (usage.cpu_seconds - before[kind].cpu_seconds) / seconds)
    # The look that is due each minute can fall into one burst, but not into both.
    results.add("idle.heartbeat_work", all(_burst_causes_work(agent, hosts.servers[0]) for _ in range(2)))


def _burst_causes_work(agent: str, peer: str) -> bool:
    core, before = cluster.api(), usage_on(agent, "own")
    for number in range(HEARTBEATS):
        # The API keeps whole seconds, and tells nobody of a write that changes nothing.
        beat = (datetime.now(timezone.utc) - timedelta(seconds=2 * number)).strftime("%Y-%m-%dT%H:%M:%SZ")
        core.patch_node_status(peer, {"status": {"conditions": [{"type": "Ready", "lastHeartbeatTime": beat}]}})
        time.sleep(0.1)
    time.sleep(1)
    return usage_on(agent, "own").faults_of_children != before.faults_of_children


def usage_on(host: str, kind: str) -> Usage:
    listing = f"for found in $(grep -ls '{PATTERNS[kind]}' /proc/[0-9]*/cmdline); do cat ${{found%/*}}/stat; done"
    usage = Usage()
    for line in on(host, listing).splitlines():
        # proc_pid_stat(5) numbers these from 3.
        fields = dict(enumerate(line.rpartition(")")[2].split(), 3))
        usage.processes += 1
        usage.megabytes += int(fields[24]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        usage.cpu_seconds += sum(int(fields[number]) for number in range(14, 18)) / os.sysconf("SC_CLK_TCK")
        usage.faults_of_children += int(fields[11])
    if not usage.processes:
        raise LabError(f"No process on {host} matches {PATTERNS[kind]}.")
    return usage
