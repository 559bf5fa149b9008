"""systemctl and journalctl."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .process import run
from .progress import doing

_PROPERTIES = "Id,LoadState,ActiveState,UnitFileState,InvocationID,NRestarts,MainPID,NeedDaemonReload"
STOP_LIMIT = 150
# systemctl then only changes links. Otherwise systemd wants a reload, and a SysV script's helper does several.
_LINKS_ONLY = {"SYSTEMD_OFFLINE": "1"}
_GO_STACK = re.compile(r"goroutine \d+ .*:|created by \S+( in goroutine \d+)?|(panic|[\w./-]+\.\S+)\(.*\)")


@dataclass(frozen=True)
class Unit:
    loaded: bool = False
    active: bool = False
    enabled: bool = False
    invocation: str = ""
    restarts: int = 0
    pid: int = 0
    outdated: bool = False


def units(names: Sequence[str]) -> dict[str, Unit]:
    if not names:
        return {}
    blocks = run(["systemctl", "show", f"--property={_PROPERTIES}", "--", *names]).stdout.strip().split("\n\n")
    found = {}
    for name, block in zip(names, blocks):
        values = dict(line.partition("=")[::2] for line in block.splitlines())
        found[name] = Unit(
            loaded=values.get("LoadState") == "loaded",
            active=values.get("ActiveState") in ("active", "reloading"),
            enabled=values.get("UnitFileState") == "enabled",
            invocation=values.get("InvocationID", ""),
            restarts=int(values.get("NRestarts") or 0),
            pid=int(values.get("MainPID") or 0),
            outdated=values.get("NeedDaemonReload") == "yes",
        )
    return found


def unit(name: str) -> Unit:
    return units([name])[name]


def reload() -> None:
    run(["systemctl", "daemon-reload"])


def enable(names: Sequence[str]) -> None:
    if names:
        run(["systemctl", "enable", "--no-reload", "--", *names], env=_LINKS_ONLY)


def disable(name: str) -> None:
    run(["systemctl", "disable", "--no-reload", "--", name], check=False)


def dismiss(name: str) -> None:
    """Turns off for good a service that a package has started."""
    run(["systemctl", "disable", "--", name], env=_LINKS_ONLY, check=False)
    run(["systemctl", "stop", "--", name], timeout=STOP_LIMIT, check=False)


def start(names: Sequence[str]) -> None:
    """Start without waiting for start conditions. A unit still waiting for them restarts, to reread its files."""
    if names:
        run(["systemctl", "restart", "--no-block", "--", *names])


def stop(name: str) -> None:
    if unit(name).loaded:
        with doing(f"stopping {name}"):
            run(["systemctl", "stop", "--", name], timeout=STOP_LIMIT)


def kill(name: str) -> None:
    """Ends the unit's processes at once. The stop that is asked for first keeps systemd from starting them again."""
    run(["systemctl", "stop", "--no-block", "--", name], check=False)
    run(["systemctl", "kill", "--signal=KILL", "--", name], check=False)


def last_lines(name: str, invocations: Iterable[str] = (), count: int = 15) -> str:
    """What the program wrote in these runs of the unit. If that is nothing, systemd's own lines about it too."""
    own = [f"_SYSTEMD_INVOCATION_ID={invocation}" for invocation in invocations if invocation]
    for selection in filter(None, (own, ["--unit", name])):
        journal = run(["journalctl", "--quiet", "--output=cat", "--lines=1000", *selection], check=False).stdout
        if journal.strip():
            return telling_lines(journal, count)
    return "(empty)"


def lines_since(name: str, moment: float) -> list[str]:
    query = ["journalctl", "--quiet", "--output=cat", "--lines=5000", f"--unit={name}", f"--since=@{int(moment)}"]
    return run(query, check=False).stdout.splitlines()


def telling_lines(log: str, count: int) -> str:
    """The end of a log. A program given a bad flag prints its whole usage, so indented lines are left out.

    So is the stack trace of a Go program, which would push the cause out of sight.
    """
    told = (line for line in log.splitlines() if line.strip() and not line[0].isspace())
    lines = [line.partition(',"stacktrace":')[0][:400] for line in told if not _GO_STACK.fullmatch(line)]
    return "\n".join(list(dict.fromkeys(reversed(lines)))[:count][::-1])


def reboot_soon() -> None:
    """The delay lets the step answer before its connection ends."""
    run(["systemd-run", "--collect", "--on-active=2", "--timer-property=AccuracySec=100ms", "systemctl", "reboot"])
