"""Faults in the input, collected so that they can be reported together."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

HOSTS_NAMED = 8


@dataclass(frozen=True)
class Fault:
    host: str
    variable: str
    problem: str
    remedy: str


def describe(faults: Iterable[Fault]) -> list[str]:
    """One line a fault. Hosts that share a fault share its line."""
    hosts: dict[tuple[str, str, str], dict[str, None]] = {}
    for fault in faults:
        hosts.setdefault((fault.variable, fault.problem, fault.remedy), {})[fault.host] = None
    return [
        ": ".join(filter(None, (name_hosts(list(names)), variable, f"{problem} {remedy}".strip())))
        for (variable, problem, remedy), names in hosts.items()
    ]


def name_hosts(names: list[str]) -> str:
    more = len(names) - HOSTS_NAMED
    return ", ".join(names[:HOSTS_NAMED]) + (f" and {more} more" if more > 0 else "")
