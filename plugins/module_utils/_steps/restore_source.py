"""Finds and checks what a restore starts from. Nothing here stops or moves anything."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import tempfile
from typing import Any

from .._backup import snapshot_archive
from .._backup.s3 import Bucket
from .._backup.snapshot_archive import Contents
from .._base import mounts
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._etcd import wal
from .._host import packages, site_ca
from .._model.backup_steps import ArchiveAccess, FindSnapshot, VerifySnapshot
from .._model.survey import SnapshotSource

# /tmp is often in memory.
DOWNLOADS = "/var/tmp"


def set_aside_by_restore(layout: Layout) -> tuple[str, ...]:
    return layout.etcd, layout.keys, os.path.dirname(layout.leaf("any"))


def find(spec: FindSnapshot, check_mode: bool) -> Outcome:
    """Which of `paths` this server has, and how far the log in `wal` goes."""
    points = mounts.points()
    for path in set_aside_by_restore(Layout(spec.data_dir)):
        if os.path.realpath(path) in points:
            raise SlipwayError(
                f"{path} is a mount point, and a restore must rename it. Nothing was changed. Unmount it, or mount "
                f"that disk at {os.path.dirname(path)} with the data one level down."
            )
    found: dict[str, Any] = {"path": next(filter(os.path.isfile, spec.paths), "")}
    if spec.wal:
        log = wal.read(spec.wal)
        found.update(position=log.position, etcd_cluster=log.cluster)
    return Outcome(output=found)


def verify(spec: VerifySnapshot, check_mode: bool) -> Outcome:
    """The output is empty if check mode keeps this server from installing what opens the archive."""
    outcome, source, archive = Outcome(), spec.source, spec.archive
    if source.kind == "s3":
        needs = ["rclone", "certificates", "cryptography"]
    else:
        needs = ["cryptography"] if snapshot_archive.is_encrypted(source.path) else []
    missing = packages.missing(needs)
    # A fresh server does not trust the site's CAs yet, and the bucket or the package source may need them.
    if archive.ca_certificates and (missing or source.kind == "s3"):
        site_ca.trust(archive.ca_certificates, outcome, check_mode)
    if missing:
        outcome.change(f"install {', '.join(missing)}")
    if check_mode and outcome.changes:
        return outcome
    if missing:
        site_ca.install_packages(needs, archive.env, archive.ca_certificates)
    contents = unpack(source, archive)
    ca = hashlib.sha256(contents.keys["ca.crt"]).hexdigest()
    outcome.output.update(
        cluster=contents.cluster,
        ca=ca,
        checksum=contents.checksum,
        keys=json.loads(contents.keys.get("keys.json", "{}")),
    )
    return outcome


def unpack(source: SnapshotSource, archive: ArchiveAccess, database: str = os.devnull) -> Contents:
    with contextlib.ExitStack() as stack:
        path = source.path
        if source.kind == "s3":
            path = f"{stack.enter_context(tempfile.TemporaryDirectory(dir=DOWNLOADS, prefix='slipway-'))}/archive"
            Bucket(archive.s3).download(source.path, path)
        try:
            contents = snapshot_archive.read_restorable(path, archive.passphrase, database)
        except SlipwayError as error:
            raise SlipwayError(f"{source.name} cannot be restored. {error}") from None
    return contents
