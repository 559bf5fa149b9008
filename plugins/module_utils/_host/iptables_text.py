"""Reads rules as `iptables -S` prints them."""

from __future__ import annotations

import re

_CATCH_ALL = re.compile(r'-A \S+( -m comment --comment (\S+|".*"))? -j (DROP|REJECT( --reject-with \S+)?)')


def is_catch_all(rule: str) -> bool:
    """No packet gets past such a rule. Oracle Cloud's images end INPUT and FORWARD with one."""
    return bool(_CATCH_ALL.fullmatch(rule))
