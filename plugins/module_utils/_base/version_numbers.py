"""Version numbers, as tuples that compare."""

from __future__ import annotations


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.removeprefix("v").partition("-")[0].split(".") if part.isdecimal())


def series(version: str) -> tuple[int, ...]:
    """The major and minor numbers."""
    return numbers(version)[:2]
