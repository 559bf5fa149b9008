"""The rules for etcd's quota: what fits, and when defragmenting pays."""

from __future__ import annotations

import re

from .cluster import Space

MIB = 1 << 20
DEFAULT_QUOTA = 2048 * MIB
NO_QUOTA = 1 << 60
# A database that is fuller would reach its quota again within moments.
FULLEST = 0.95
NEARLY_FULL = 0.8
LEAST_GAIN = 100 * MIB


def quota_of(setting: int) -> int:
    """etcd takes zero for its default, and a negative number for no quota."""
    return NO_QUOTA if setting < 0 else setting or DEFAULT_QUOTA


def quota_in(config: str) -> int:
    found = re.search(r"^quota-backend-bytes: (-?\d+)$", config, re.MULTILINE)
    return quota_of(int(found[1]) if found else 0)


def fits(size: int, quota: int) -> bool:
    return size <= FULLEST * quota


def nearly_full(space: Space) -> bool:
    return space.size >= NEARLY_FULL * space.quota


def defragmenting_pays(space: Space) -> bool:
    """It stalls the member, so the gain must be large. Less will do when the quota is near."""
    gain = space.size - space.in_use
    if nearly_full(space):
        return gain >= space.quota / 10
    return gain >= max(space.size / 2, min(LEAST_GAIN, space.quota / 4))


def amount(count: int) -> str:
    return f"{count / MIB:.0f} MiB" if count >= MIB else f"{count} bytes"
