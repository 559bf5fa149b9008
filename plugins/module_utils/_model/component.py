"""A component, and the one comparison of what is wanted, what is on disk and what is running."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from .._base import files
from .._base.outcome import Outcome
from .._base.stamps import digest

HIDDEN = "(content hidden, as it can hold secrets)\n"


@dataclass(frozen=True)
class File:
    path: str
    content: str
    mode: int = 0o600
    secret: bool = False
    # Lines that start with this matter only at a first start, and are never a difference.
    volatile: str = ""

    def essence(self) -> str:
        lines = self.content.splitlines(keepends=True)
        return "".join(line for line in lines if not (self.volatile and line.startswith(self.volatile)))

    def on_disk(self) -> File:
        content = files.read_text(self.path) or ""
        return File(self.path, content, files.mode_of(self.path) or 0, self.secret, self.volatile)

    def put(self, outcome: Outcome, check_mode: bool) -> bool:
        found = self.on_disk()
        if (found.essence(), found.mode) == (self.essence(), self.mode):
            return False
        if found.essence() == self.essence():
            outcome.change(self.path, f"mode {found.mode:04o}\n", f"mode {self.mode:04o}\n")
        elif self.secret:
            outcome.change(self.path, "", HIDDEN)
        else:
            outcome.change(self.path, found.content, self.content)
        if not check_mode:
            files.write(self.path, found.content if found.essence() == self.essence() else self.content, self.mode)
        return True


def digest_of(files: Iterable[File]) -> str:
    return digest(sorted((file.path, file.essence()) for file in files))


def modes_of(files: Iterable[File]) -> str:
    return digest(sorted((file.path, file.mode) for file in files))


@dataclass(frozen=True)
class Component:
    name: str
    unit: str
    files: tuple[File, ...]
    # Checks, in the forms that _health.problem takes.
    gates: tuple[dict[str, Any], ...] = ()
    health: dict[str, Any] = field(default_factory=dict)
    # Target and source of files that the program rewrites. It gets a fresh copy at each start.
    copies: dict[str, str] = field(default_factory=dict)
    log: str = ""
    # Installed, but the cluster does not want it running.
    parked: bool = False
    # Components that run this one, as the kubelet does a static pod.
    run_by: Sequence[str] = ()

    @property
    def digest(self) -> str:
        return digest_of(self.files)

    def manifest(self) -> dict[str, Any]:
        """All but the files' content: what the gate and the survey need."""
        files = [{**asdict(file), "content": ""} for file in self.files]
        found = {**asdict(self), "files": files, "parked": False}
        # Left out where it is empty, so that the manifests of earlier releases still hold.
        return {key: value for key, value in found.items() if value or key != "run_by"}

    @classmethod
    def load(cls, data: Mapping[str, Any]) -> Component:
        return cls(**{**data, "files": tuple(File(**file) for file in data["files"]), "gates": tuple(data["gates"])})


@dataclass(frozen=True)
class State:
    """Digests, empty where there is nothing."""

    manifest: str = ""
    disk: str = ""
    modes: str = ""
    running: str = ""
    proven: str = ""
    active: bool = False
    enabled: bool = False
    healthy: bool = False
    # By package, the versions that the component is known to work at.
    versions: dict[str, str] = field(default_factory=dict)


class Need(enum.Enum):
    NOTHING = "nothing"
    PROOF = "to be seen healthy"
    REPAIR = "its files put right"
    START = "to be started"
    ROLL = "a restart by the roll"


def compare(component: Component, state: State) -> Need:
    wanted = component.digest
    found = (state.disk, state.modes, state.manifest, state.enabled)
    installed = found == (wanted, modes_of(component.files), digest(component.manifest()), True)
    if component.parked:
        return Need.NOTHING if installed else Need.REPAIR
    if not state.active:
        return Need.START
    if state.running != wanted:
        # What has never been healthy serves nobody, and can be replaced on the spot.
        return Need.ROLL if state.proven else Need.START
    if not installed:
        return Need.REPAIR
    return Need.NOTHING if state.healthy and state.proven == wanted else Need.PROOF
