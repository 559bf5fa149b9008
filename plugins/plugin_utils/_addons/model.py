"""The addons, once their sources have been read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._formats.faults import Fault


@dataclass(frozen=True)
class Addons:
    # False if the run has not seen the list. Nothing is pruned then.
    complete: bool = False
    # In order, and in the form that ApplyAddons takes. One from the catalogue has `from_catalogue`.
    listed: list[dict[str, Any]] = field(default_factory=list, repr=False)
    faults: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list, repr=False)

    @property
    def has_charts(self) -> bool:
        return any("chart" in addon for addon in self.listed)
