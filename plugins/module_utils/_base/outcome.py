"""What a step reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    diffs: list[dict[str, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # For later steps. It stays on the controller and is never shown.
    output: dict[str, Any] = field(default_factory=dict)

    def change(self, what: str, before: str | None = None, after: str | None = None) -> None:
        self.changes.append(what)
        if before != after:
            self.diffs.append(
                {"before_header": what, "after_header": what, "before": before or "", "after": after or ""}
            )
