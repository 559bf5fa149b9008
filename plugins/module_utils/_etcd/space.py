"""The size of etcd's database, and its quota."""

from __future__ import annotations

import re

from .client import Etcd

MIB = 1 << 20
DEFAULT_QUOTA = 2048 * MIB
NO_QUOTA = 1 << 60
# A database that is fuller would reach its quota again within moments.
FULLEST = 0.95


def quota_of(setting: int) -> int:
    """etcd takes zero for its default, and a negative number for no quota."""
    return NO_QUOTA if setting < 0 else setting or DEFAULT_QUOTA


def quota_in(config: str) -> int:
    found = re.search(r"^quota-backend-bytes: (-?\d+)$", config, re.MULTILINE)
    return quota_of(int(found[1]) if found else 0)


def fits(size: int, quota: int) -> bool:
    return size <= FULLEST * quota


def size(etcd: Etcd) -> int:
    return int(etcd.ask("endpoint", "status")[0]["Status"]["dbSize"])


def amount(count: int) -> str:
    return f"{count / MIB:.0f} MiB" if count >= MIB else f"{count} bytes"
