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
SYSTEMD_LIMIT = 5


class Turn(Protocol):
    """A server's right to go down."""

    @property
    def lease(self) -> str: ...

    def confirm(self) -> None: ...


@dataclass(frozen=True)
class Guard:
    """Only `guarded` makes one."""

    # The units to start again after an error, as they were before the change.
    before: dict[str, systemd.Unit]
    turn: Turn | None

    def without_turn(self) -> Guard:
        """For going back. That may not depend on a lock, which a broken etcd could not renew."""
        return Guard(self.before, None)

    def confirm(self) -> None:
        if self.turn:
            self.turn.confirm()

    def stop(self, unit: str) -> None:
        self._note(unit)
        systemd.stop(unit)

    def kill(self, unit: str) -> None:
        self._note(unit)
        systemd.kill(unit)

    def disable(self, unit: str) -> None:
        self._note(unit)
        systemd.disable(unit)

    def reboot(self) -> None:
        self.confirm()
        systemd.reboot_soon()

    def _note(self, unit: str) -> None:
        if unit not in self.before:
            self.before[unit] = systemd.unit(unit)
        self.confirm()


@contextlib.contextmanager
def guarded(
    units: Sequence[str] = (),
    *,
    room: Mapping[str, int] | None = None,
    turn: contextlib.AbstractContextManager[Turn] | None = None,
) -> Iterator[Guard]:
    """After an error, starts what the block has stopped, and those of `units` that ran or were enabled.

    `room` has the bytes that the block needs in each directory. The turn is held until the units have been started
    again, so that no other server goes down before that.
    """
    insist_on_room(room or {})
    with contextlib.ExitStack() as stack:
        held = stack.enter_context(turn) if turn else None
        guard = Guard(_states(units), held)
        try:
            yield guard
        except Exception as error:  # A fault in Slipway itself must not leave a server down either.
            raise SlipwayError("\n".join(filter(None, [describe(error), _recover(guard.before)]))) from None


def _states(units: Sequence[str]) -> dict[str, systemd.Unit]:
    """It tries more than once, since an earlier step may have left it to this one to start them."""
    found: dict[str, systemd.Unit] = {}

    def ask() -> str:
        found.update(systemd.units(units))
        return ""

    wait_for("systemd to answer", ask, SYSTEMD_LIMIT, pause=1)
    return found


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


def start_again(before: Mapping[str, systemd.Unit]) -> list[str]:
    """Returns the units that it had to start. It writes no file before they have been started."""
    # A unit that is enabled but not active may have been waiting for its start conditions.
    wanted = [name for name, unit in before.items() if unit.active or unit.enabled]
    started: list[str] = []

    def attempt() -> str:
        try:
            now = {name: unit for name, unit in systemd.units(wanted).items() if unit.loaded}
            stopped = [name for name, unit in now.items() if not unit.active and name not in started]
            systemd.start(stopped)
            started.extend(stopped)
            if disabled := [name for name, unit in now.items() if before[name].enabled and not unit.enabled]:
                systemd.enable(disabled)
                systemd.reload()
        except OSError as error:
            return describe(error)
        return ""

    try:
        wait_for("systemd to start and enable the stopped units again", attempt, SYSTEMD_LIMIT, pause=1)
    except SlipwayError as error:
        raise SlipwayError(f"{error} Run site.yml, which starts them.") from None
    return started


def _recover(before: Mapping[str, systemd.Unit]) -> str:
    """Returns a sentence for the operator, if there was anything to start."""
    try:
        started = start_again(before)
    except SlipwayError as error:
        return str(error)
    return f"Started again: {', '.join(started)}." if started else ""
