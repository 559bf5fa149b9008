"""The size of etcd's database, and its quota."""

from __future__ import annotations

import contextlib
import re

from .._base.errors import SlipwayError
from .._kube.api import Api
from .._model.cluster import Space
from .client import Etcd

MIB = 1 << 20
DEFAULT_QUOTA = 2048 * MIB
NO_QUOTA = 1 << 60
# A database that is fuller would reach its quota again within moments.
FULLEST = 0.95
NEARLY_FULL = 0.8
LEAST_GAIN = 100 * MIB
METRICS = (
    "etcd_mvcc_db_total_size_in_bytes",
    "etcd_mvcc_db_total_size_in_use_in_bytes",
    "etcd_server_quota_backend_bytes",
    "etcd_server_is_leader",
)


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


def of_member(etcd: Etcd, client_url: str) -> Space:
    """From its metrics, as etcdctl 3.5 does not show the quota."""
    layout = etcd.layout
    identity = layout.key("etcd-ca.crt"), layout.leaf("etcd-client.crt"), layout.leaf("etcd-client.key")
    with contextlib.closing(Api(client_url, *identity, timeout=5)) as api:
        return in_metrics(api.text("/metrics"))


def in_metrics(text: str) -> Space:
    values = []
    for name in METRICS:
        found = re.search(rf"^{name} (-?\d[\d.e+]*)$", text, re.MULTILINE)
        if not found:
            raise SlipwayError(f"etcd's metrics lack {name}.")
        values.append(int(float(found[1])))
    total, in_use, quota, leader = values
    return Space(total, in_use, quota_of(quota), bool(leader))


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
