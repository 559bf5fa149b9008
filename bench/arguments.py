"""The benchmark's arguments. Run as a module, this only checks them."""

from __future__ import annotations

import argparse

from lab.layout import Host
from lab.system import LabError

from .parts import addons, idle, install, large, packaged, plan, policy, release, scale, small, upgrade

# In this order, `addons`, `packaged`, `policy` and `idle` find a cluster that the part before them has built.
ORDER = (plan, release, small, upgrade, install, addons, packaged, policy, large, idle, scale)
PARTS = {part.__name__.rpartition(".")[2]: part for part in ORDER}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="See docs/development/speed.md.")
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
    try:
        for name in f"{arguments.servers},{arguments.agents}".split(","):
            Host(name)
    except LabError as error:
        parser.error(str(error))
    return arguments


if __name__ == "__main__":
    parse()
