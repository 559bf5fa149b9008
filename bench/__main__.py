"""The command line. It runs inside the lab's network, and touches only the hosts that it makes."""

from __future__ import annotations

import argparse
import sys
import time

from lab.layout import OUTPUT
from lab.system import LabError

from . import chart, report
from .hosts import Hosts
from .parts import addons, idle, install, large, plan, scale
from .results import Results

# In this order, `addons` and `idle` find a cluster that the part before them has built.
PARTS = {part.__name__.rpartition(".")[2]: part for part in (plan, install, addons, large, idle, scale)}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="See docs/speed.md.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="of each timed measure (default 3)")
    parser.add_argument("--servers", default="s1,s2,s3", metavar="HOSTS", help="of the install (default s1,s2,s3)")
    parser.add_argument(
        "--agents", default="a1,a2,a3", metavar="HOSTS", help="the last is added after the install (default a1,a2,a3)"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}. Choose from {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if "," not in arguments.agents:
        parser.error("--agents needs two hosts or more")
    return arguments


def main() -> int:
    arguments = _arguments()
    hosts = Hosts(arguments.servers.split(","), arguments.agents.split(","))
    results, failed = Results(OUTPUT / "bench.json", keep=bool(arguments.parts)), []
    for name, part in PARTS.items():
        if name in (arguments.parts or PARTS):
            print(f"=== {name}", flush=True)
            started = time.monotonic()
            results.begin(name)
            try:
                part.measure(hosts, results, arguments.rounds)
            except LabError as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                failed.append(name)
            print(f"{name} took {time.monotonic() - started:.0f} s", flush=True)
    print(f"\n{report.table(results)}\nThe samples are in {results.path}.")
    if results.stages:
        (OUTPUT / "install-time.svg").write_text(chart.svg(results.stages))
    if failed:
        print(f"Not measured to the end: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
