"""What a run has changed, in a few lines."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from .._formats.faults import name_hosts

MOST_LINES = 6
_UNIT = re.compile(r"(restart|start) slipway-([\w-]+)\.\w+")
_USER = re.compile(r"(record|remove) the user \S+")


def _by_hosts(found: Mapping[str, Sequence[str]]) -> list[tuple[list[str], str]]:
    """Things that happened on the same hosts, and where that is."""
    hosts: dict[str, list[str]] = {}
    for host, items in found.items():
        for item in dict.fromkeys(items):
            hosts.setdefault(item, []).append(host)
    grouped: dict[tuple[str, ...], list[str]] = {}
    for item, names in hosts.items():
        grouped.setdefault(tuple(names), []).append(item)
    return [(items, f" on {name_hosts(list(names))}" if any(names) else "") for names, items in grouped.items()]


def _line(items: Sequence[str], place: str, most: int) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most} more" * (len(items) > most) + place


def rows(changes: Mapping[str, Sequence[str]], joined: Collection[str]) -> dict[str, list[str]]:
    """By heading. Of a host that has just joined there is no need to say more."""
    kinds: dict[str, dict[str, list[str]]] = {"Changed": {}, "Restarted": {}, "Started": {}, "Rebooted": {}}
    access: list[str] = []
    for host, listed in changes.items():
        for change in () if host in joined else listed:
            # A change of who has access is never among those that are only counted.
            if _USER.fullmatch(change):
                access.append(change)
                continue
            unit = _UNIT.fullmatch(change)
            kind = f"{unit[1].title()}ed" if unit else "Rebooted" if change == "reboot" else "Changed"
            kinds[kind].setdefault(host, []).append(unit[2] if unit else change)
    found = {"Joined": [name_hosts(list(joined))] if joined else [], "Users": [", ".join(access)] if access else []}
    for kind in ("Changed", "Restarted", "Started"):
        lines = [_line(items, place, 3 if kind == "Changed" else 12) for items, place in _by_hosts(kinds[kind])]
        found[kind] = lines[:MOST_LINES] + ["and more, which -v shows"] * (len(lines) > MOST_LINES)
    found["Rebooted"] = [name_hosts(list(kinds["Rebooted"]))] if kinds["Rebooted"] else []
    return found if any(found.values()) else {"Changed": ["nothing"]}
