"""Finds and checks what a restore starts from. Nothing here stops or moves anything."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Mapping
from typing import Any

from . import _etcd_log, _packages, _snapshot_archive
from ._errors import SlipwayError
from ._outcome import Outcome
from ._s3 import Bucket
from ._snapshot_archive import SHARED, Contents

# /tmp is often in memory.
DOWNLOADS = "/var/tmp"


def find(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """Which of `paths` this server has, and how far the log in `wal` goes."""
    found: dict[str, Any] = {"path": next(filter(os.path.isfile, spec["paths"]), "")}
    if spec["wal"]:
        log = _etcd_log.read(spec["wal"])
        found.update(position=log.position, etcd_cluster=log.cluster)
    return Outcome(output=found)


def verify(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """The output is empty if check mode keeps this server from installing what opens the archive."""
    outcome, source = Outcome(), spec["source"]
    if source["kind"] == "s3":
        needs = ["rclone", "certificates", "cryptography"]
    else:
        needs = ["cryptography"] if _snapshot_archive.is_encrypted(source["path"]) else []
    if missing := _packages.missing(needs):
        outcome.change(f"install {', '.join(missing)}")
        if check_mode:
            return outcome
        _packages.install(needs, spec["env"])
    contents = unpack(spec)
    ca = hashlib.sha256(contents.keys["ca.crt"]).hexdigest()
    outcome.output.update(cluster=contents.cluster, ca=ca, checksum=contents.checksum)
    return outcome


def unpack(spec: Mapping[str, Any], database: str = os.devnull) -> Contents:
    source = spec["source"]
    with contextlib.ExitStack() as stack:
        path = source["path"]
        if source["kind"] == "s3":
            path = f"{stack.enter_context(tempfile.TemporaryDirectory(dir=DOWNLOADS, prefix='slipway-'))}/archive"
            Bucket(spec["s3"]).download(source["path"], path)
        try:
            contents = _snapshot_archive.read(path, spec["passphrase"], database)
            if missing := [name for name in SHARED if not contents.keys.get(name)]:
                raise SlipwayError(f"It lacks the keys {', '.join(missing)}.")
        except SlipwayError as error:
            raise SlipwayError(f"{source['name']} cannot be restored. {error}") from None
    return contents
