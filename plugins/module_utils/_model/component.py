"""A component, and the one comparison of what is wanted, what is on disk and what is running."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.stamps import digest
from .checks import Check, UnitRuns
from .serialization import dump, optional, stored_as


@dataclass(frozen=True)
class File:
    path: str
    content: str
    mode: int = 0o600
    secret: bool = False
    # Lines that start with this matter only at a first start, and are never a difference.
    volatile: str = ""

    def stable_content(self) -> str:
        lines = self.content.splitlines(keepends=True)
        return "".join(line for line in lines if not (self.volatile and line.startswith(self.volatile)))


def digest_of(files: Iterable[File]) -> str:
    return digest(sorted((file.path, file.stable_content()) for file in files))


def modes_of(files: Iterable[File]) -> str:
    return digest(sorted((file.path, file.mode) for file in files))


@dataclass(frozen=True)
class Component:
    name: str
    unit: str
    files: tuple[File, ...]
    # Its unit waits for these before each start, at boot too.
    start_conditions: tuple[Check, ...] = stored_as("gates", tuple)
    health: Check = field(default_factory=UnitRuns)
    # Target and source of files that the program rewrites. It gets a fresh copy at each start.
    copies: dict[str, str] = field(default_factory=dict)
    log: str = ""
    # Installed, but the cluster does not want it running.
    disabled: bool = stored_as("parked", bool)
    # Components that run this one, as the kubelet does a static pod.
    run_by: tuple[str, ...] = optional(tuple)

    @property
    def digest(self) -> str:
        return digest_of(self.files)

    def manifest(self) -> dict[str, Any]:
        """As manifest.json stores it: without the files' content, which start conditions and the survey do not need."""
        files = tuple(replace(file, content="") for file in self.files)
        return dict(dump(replace(self, files=files, disabled=False)))


@dataclass(frozen=True)
class State:
    """Digests, empty where there is nothing."""

    manifest: str = ""
    disk: str = ""
    modes: str = ""
    running: str = ""
    last_healthy: str = ""
    active: bool = False
    enabled: bool = False
    healthy: bool = False
    # By package, the versions that the component is known to work at.
    versions: dict[str, str] = field(default_factory=dict)


class Need(enum.Enum):
    NOTHING = "nothing"
    HEALTH_CHECK = "to be seen healthy"
    REPAIR = "its files put right"
    START = "to be started"
    RESTART = "a turn in the rolling restart"


def compare(component: Component, state: State) -> Need:
    wanted = component.digest
    found = (state.disk, state.modes, state.manifest, state.enabled)
    installed = found == (wanted, modes_of(component.files), digest(component.manifest()), True)
    if component.disabled:
        return Need.NOTHING if installed else Need.REPAIR
    if not state.active:
        return Need.START
    if state.running != wanted:
        # A component that has never been healthy is not serving, so it needs no rolling restart.
        return Need.RESTART if state.last_healthy else Need.START
    if not installed:
        return Need.REPAIR
    return Need.NOTHING if state.healthy and state.last_healthy == wanted else Need.HEALTH_CHECK
