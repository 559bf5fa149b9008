"""The format of slipway_certificate_lifetime: a Go duration, which may begin with days."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._base.go_duration import nanoseconds
from ...module_utils._pki.lifetime import DAY
from . import scalars
from .report import Invalid, shown

# A kubelet renews after 70 to 90% of a validity that is backdated five minutes. With less it would renew nonstop.
SHORTEST = "2m"
# That of the CAs.
LONGEST = "3650d"
REMEDY = "Write a number and its unit, as in 90d, 12h or 1h30m."


def seconds(text: str) -> int:
    days = re.match(r"([0-9]{1,9})d", text)
    rest = nanoseconds(text[days.end() :] or "0") if days else nanoseconds(text)
    if rest is None or re.search("[+-]", text):
        raise Invalid(f"{shown(text)} is not a duration.", REMEDY)
    return (int(days[1]) * DAY if days else 0) + rest // 10**9


def read(value: Any) -> str:
    if type(value) in (int, float):
        raise Invalid("The number has no unit.", REMEDY)
    text = scalars.matching(value, r"\S+", "a duration", REMEDY)
    if not seconds(SHORTEST) <= seconds(text) <= seconds(LONGEST):
        raise Invalid(f"Certificates cannot last {shown(text)}.", f"Choose from {SHORTEST} to {LONGEST}.")
    return text
