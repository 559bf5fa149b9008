"""The plan does no I/O, and kubectl applies patches. So a plan notes the jobs that it lacks, and is then made again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..._formats.faults import Fault


@dataclass
class Patching:
    # Both by the digest of a document and its patches.
    jobs: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    # Of the kubectl to fetch, for a host that has none.
    version: str = ""

    @property
    def lacking(self) -> dict[str, Any]:
        return {key: job for key, job in self.jobs.items() if key not in self.results}
