"""Durations as Go programs read them: `90s`, `1h30m`, `1.5h`."""

from __future__ import annotations

import re
from fractions import Fraction

_UNITS = {"ns": 1, "us": 10**3, "\u00b5s": 10**3, "\u03bcs": 10**3, "ms": 10**6, "s": 10**9}
_UNITS.update(m=60 * 10**9, h=3600 * 10**9)
_TERM = rf"([0-9]{{1,30}}(?:\.[0-9]{{0,30}})?|\.[0-9]{{1,30}})({'|'.join(_UNITS)})"


def nanoseconds(text: str) -> int | None:
    """None if the text is not a duration."""
    if not re.fullmatch(rf"[+-]?(?:0|(?:{_TERM})+)", text):
        return None
    total = sum(int(Fraction(number) * _UNITS[unit]) for number, unit in re.findall(_TERM, text))
    if total >= 2**63:
        return None
    return -total if text.startswith("-") else total
