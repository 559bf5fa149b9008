"""The values of `slipway_executor`, which are the names of the executors' files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from . import scalars

NAMES = tuple(
    sorted(path.stem for path in (Path(__file__).parent.parent / "_plan/components/executors").glob("[a-z]*.py"))
)


def read(value: Any) -> str:
    return scalars.matching(value, "|".join(NAMES), "an executor", f"Use {' or '.join(NAMES)}.")
