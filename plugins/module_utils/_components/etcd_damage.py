"""Recognises in etcd's log that the member's own files are damaged, which no restart cures."""

from __future__ import annotations

import re

from .._base.paths import Layout

SIGNS = re.compile(
    "failed to open database|invalid database|failed to recover v3 backend|failed to find database snapshot file"
    "|freepages: failed to get all reachable pages|page \\d+ already freed|invalid freelist page"
    "|crc mismatch|failed to read WAL|wal: max entry size limit exceeded|found data inconsistency with peers"
    "|Was the raft log corrupted"
)


def diagnosis(layout: Layout, log: str) -> str:
    """The cause and the remedy, or nothing if the log shows no damage."""
    sign = SIGNS.search(log)
    if not sign:
        return ""
    return (
        f"This server's etcd member has damaged data ({sign[0]}). If most servers are healthy, run "
        f"`systemctl stop slipway-etcd` here, move {layout.etcd}/member elsewhere, and run site.yml, which joins the "
        "server anew. If not, run the playbook restore."
    )
