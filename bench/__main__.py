"""The command line. It runs inside the lab's network, and touches only the hosts that it makes."""

from __future__ import annotations

import sys
import time

from lab.layout import OUTPUT
from lab.system import LabError

from . import chart, report
from .arguments import PARTS, parse
from .hosts import Hosts
from .results import Results


def main() -> int:
    arguments = parse()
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
