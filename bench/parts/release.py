"""An install and runs with nothing to change, by the previous release and by this clone in turn."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

from lab import previous_release
from lab.layout import CHECKOUT

from .. import cluster, runs
from ..hosts import Hosts
from ..results import Results

QUIET_RUNS = 3


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sides = [("previous", previous_release.check_out(Path(scratch))), ("current", CHECKOUT)]
        for __, root in sides:
            # Untimed, so that neither side compiles its Python during a measure.
            runs.playbook("release-warm-up", root / "site.yml", "--syntax-check", root=root)
        for number in range(1, rounds + 1):
            # Neither side is always first.
            for side, root in sides if number % 2 else reversed(sides):
                _one_side(hosts, results, side, root, number)


def _one_side(hosts: Hosts, results: Results, side: str, root: Path, number: int) -> None:
    hosts.fresh(hosts.standard)
    alike = [runs.packaged([])] if side == "current" else []
    run = runs.playbook(f"release-install-{side}-{number}", root / "site.yml", *alike, root=root)
    cluster.await_working(hosts.present, hosts.agents[-1])
    results.add(f"release.install.{side}", time.monotonic() - run.started)
    for __ in range(QUIET_RUNS):
        results.add(f"release.noop.{side}", runs.quiet(f"release-noop-{side}-{number}", root=root).seconds)
