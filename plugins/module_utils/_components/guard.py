"""The guard around every change that stops a unit: it checks first, and starts things again after any error."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from .._base import systemd
from .._base.errors import SlipwayError, describe
from .._base.waiting import wait_for

MIB = 1 << 20
# Enough for any of Slipway's own files, and for the copy that an atomic write makes.
SMALL_FILES = MIB
START_LIMIT = 5


class Turn(Protocol):
    """A server's right to go down."""

    @property
    def lease(self) -> str: ...

    def confirm(self) -> None: ...


@dataclass(frozen=True)
class Guard:
    turn: Turn | None = None

    def confirm(self) -> None:
        if self.turn:
            self.turn.confirm()

    def stop(self, unit: str) -> None:
        self.confirm()
        systemd.stop(unit)


@contextlib.contextmanager
def guarded(
    units: Sequence[str],
    *,
    room: Mapping[str, int] | None = None,
    turn: contextlib.AbstractContextManager[Turn] | None = None,
) -> Iterator[Guard]:
    """`units` are those that the block may stop or disable. `room` has the bytes that it needs in each directory.

    The turn is held until the units have been started again, so that no other server goes down before that.
    """
    insist_on_room(room or {})
    with contextlib.ExitStack() as stack:
        guard = Guard(stack.enter_context(turn) if turn else None)
        before = systemd.units(units)
        try:
            yield guard
        except Exception as error:  # A fault in Slipway itself must not leave a server down either.
            raise SlipwayError("\n".join(filter(None, [describe(error), _start_again(before)]))) from None


def insist_on_room(room: Mapping[str, int]) -> None:
    for directory, needed in sorted(room.items()):
        existing = directory
        while not os.path.exists(existing):
            existing = os.path.dirname(existing)
        disk = os.statvfs(existing)
        # Root may also use the reserved blocks. Some file systems report no sizes, or no inodes.
        free = disk.f_bfree * disk.f_frsize
        if disk.f_flag & os.ST_RDONLY:
            problem, remedy = "is read-only", "Repair or remount it"
        elif disk.f_blocks and free < needed:
            problem, remedy = f"has {free // MIB} MiB free, and {needed // MIB} are needed", "Free some space there"
        elif disk.f_files and not disk.f_ffree:
            problem, remedy = "has no free inodes", "Delete some files there"
        else:
            continue
        raise SlipwayError(f"The disk of {directory} {problem}. Nothing was stopped here. {remedy}, and run again.")


def _start_again(before: Mapping[str, systemd.Unit]) -> str:
    """Returns a sentence for the operator, if there was anything to start."""
    # A unit that is enabled but not active may have been waiting for its start conditions.
    wanted = [name for name, unit in before.items() if unit.active or unit.enabled]
    started: list[str] = []

    def attempt() -> str:
        try:
            now = systemd.units(wanted)
            stopped = [name for name in wanted if not now[name].active]
            systemd.start(stopped)
            started.extend(stopped)
            if disabled := [name for name in wanted if before[name].enabled and not now[name].enabled]:
                systemd.enable(disabled)
                systemd.reload()
        except OSError as error:
            return describe(error)
        return ""

    try:
        wait_for("systemd to start the stopped units again", attempt, START_LIMIT, pause=1)
    except SlipwayError as error:
        return f"{error} Run site.yml, which starts them."
    return f"Started again: {', '.join(dict.fromkeys(started))}." if started else ""
