"""Recognises in etcd's log that the member's own files are damaged, which no restart cures."""

from __future__ import annotations

import re

from .._base.paths import Layout

# Not "failed to open database", which etcd also says of a full disk or a file that another process has locked.
SIGNS = re.compile(
    "invalid database|checksum error|failed to find database snapshot file|crc mismatch"
    "|wal: max entry size limit exceeded|found data inconsistency with peers|Was the raft log corrupted"
)
# bbolt, etcd's storage, trusts its pages. A damaged one makes it crash in many ways, with itself on top of the stack.
CRASH_IN_STORAGE = re.compile(
    r"^goroutine \d+ .*\[running\]:\n(?:(?:runtime\.|panic\(|\s).*\n)*go\.etcd\.io/bbolt[./]", re.MULTILINE
)


def diagnosis(layout: Layout, log: str) -> str:
    """The cause and the remedy, or nothing if the log shows no damage."""
    sign = SIGNS.search(log)
    if not (sign or CRASH_IN_STORAGE.search(log)):
        return ""
    cause = sign[0] if sign else "a page of its database cannot be read"
    return (
        f"This server's etcd member has damaged data ({cause}). If most servers are healthy, run "
        f"`systemctl stop slipway-etcd` here, move {layout.etcd}/member elsewhere, and run site.yml, which joins the "
        "server anew. If not, run the playbook restore."
    )
