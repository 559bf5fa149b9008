"""Asks a member for the size of its database and for its quota."""

from __future__ import annotations

import contextlib
import re

from .._base.errors import SlipwayError
from .._kube.api import Api
from .._model.cluster import Space
from .._model.quotas import quota_of
from .client import Etcd

METRICS = (
    "etcd_mvcc_db_total_size_in_bytes",
    "etcd_mvcc_db_total_size_in_use_in_bytes",
    "etcd_server_quota_backend_bytes",
    "etcd_server_is_leader",
)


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
