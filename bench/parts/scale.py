"""Check mode on many bare hosts, and on few."""

from __future__ import annotations

import os
import time

from .. import memory, runs
from ..hosts import Hosts
from ..results import Results

SIZES = {"few": 5, "many": 50}
SAMPLE_SECONDS = 0.1


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    for size, count in SIZES.items():
        hosts.fresh(hosts.numbering(count))
        check(size, results, rounds)


def check(size: str, results: Results, rounds: int) -> None:
    totals: list[float] = []
    peaks: list[float] = []

    def sample(pid: int) -> None:
        while os.path.exists(f"/proc/{pid}"):
            totals.append(memory.total(pid))
            peaks.append(memory.largest(pid))
            time.sleep(SAMPLE_SECONDS)

    # A run of its own, as the sampling takes time.
    runs.playbook(f"check-{size}-memory", runs.SITE, "--check", watch=sample)
    results.add(f"scale.{size}.memory", max(totals))
    results.add(f"scale.{size}.largest_process", max(peaks))
    for number in range(1, rounds + 1):
        run = runs.playbook(f"check-{size}-{number}", runs.SITE, "--check")
        results.add(f"scale.{size}", run.seconds)
