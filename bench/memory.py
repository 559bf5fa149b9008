"""The memory of a process and its descendants, in MB."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path


def total(pid: int) -> float:
    """Pages that they share are counted once."""
    return sum(_size(process / "smaps_rollup", "Pss") for process in _tree(pid))


def largest(pid: int) -> float:
    """The peak resident size of any one. Not from getrusage, whose figure begins at the size of the caller."""
    return max(_size(process / "status", "VmHWM") for process in _tree(pid))


def _tree(pid: int) -> Iterator[Path]:
    process = Path(f"/proc/{pid}")
    yield process
    with contextlib.suppress(OSError):
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                yield from _tree(int(child))


def _size(file: Path, field: str) -> float:
    """Nothing, for a process that has just ended."""
    with contextlib.suppress(OSError):
        if found := re.search(rf"^{field}:\s+(\d+)", file.read_text(), re.MULTILINE):
            return int(found[1]) * 1024 / 1e6
    return 0
