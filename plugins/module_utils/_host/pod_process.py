"""The process of a static pod's container, found by a mark in its environment. That works under every runtime."""

from __future__ import annotations

import contextlib
import os

from .._base import files

MARK = "SLIPWAY_POD"


def mark_of(pid: int | str, proc: str = "/proc") -> str:
    """`COMPONENT/UID` for a process in a pod of Slipway's. Empty for any other, and for one that has ended."""
    with contextlib.suppress(OSError):
        for entry in (files.read_bytes(f"{proc}/{pid}/environ") or b"").split(b"\0"):
            if entry.startswith(f"{MARK}=".encode()):
                return entry[len(MARK) + 1 :].decode("ascii", "replace")
    return ""


def _status(pid: int | str, proc: str) -> list[str]:
    """The fields of `stat` from the third on."""
    try:
        return (files.read_text(f"{proc}/{pid}/stat") or "").rpartition(")")[2].split()
    except OSError:
        return []


def find(name: str, uid: str = "", proc: str = "/proc") -> tuple[int, int] | None:
    """The main process's ID and start time. Its children and `kubectl exec` have the mark too, but are younger."""
    marked = (pid for pid in os.listdir(proc) if pid.isdecimal() and mark_of(pid, proc).startswith(f"{name}/{uid}"))
    found = [(int(pid), int(status[19])) for pid in marked if (status := _status(pid, proc))]
    return min(found, key=lambda process: process[::-1], default=None)


def alive(process: tuple[int, int], proc: str = "/proc") -> bool:
    """Its ports and locks are free only once the last of its threads has gone, which can be after the first."""
    status = _status(process[0], proc)
    return bool(status) and int(status[19]) == process[1] and not (status[0] == "Z" and status[17] == "1")


def send(process: tuple[int, int], number: int) -> None:
    if alive(process):
        with contextlib.suppress(ProcessLookupError):
            os.kill(process[0], number)
