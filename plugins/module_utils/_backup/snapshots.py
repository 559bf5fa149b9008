"""Takes a snapshot: one archive with etcd's data and the keys that it is useless without."""

from __future__ import annotations

import contextlib
import fcntl
import glob
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.journal import say
from .._base.outcome import Outcome
from .._base.process import run
from .._etcd.client import Etcd
from .._host import packages
from .._model.backup_steps import ENCRYPTED_SUFFIX, EncryptSnapshot, SnapshotSettings, TakeSnapshot
from .._model.serialization import load
from . import snapshot_archive
from .s3 import Bucket
from .snapshot_archive import MIB

LIMIT = 1800


def main(settings_path: str) -> None:
    """The timer's job. Old snapshots are deleted from a place only after the new one is stored there."""
    settings = load(SnapshotSettings, files.read_json(settings_path))
    directory, prefix = settings.directory, _prefix(settings)
    path = save(settings)
    say(f"Saved {path}")
    for name in expired(os.listdir(directory), prefix, settings.retention, os.path.basename(path)):
        files.remove(f"{directory}/{name}")
    if settings.s3:
        say(f"Sent {upload(settings, path)}")
        bucket = Bucket(settings.s3)
        sent = os.path.basename(path) + ENCRYPTED_SUFFIX
        for name in expired(bucket.names(bucket.address()), prefix, settings.s3["retention"], sent):
            bucket.delete(name)


def take(spec: TakeSnapshot, check_mode: bool) -> Outcome:
    path = save(spec.settings)
    outcome = Outcome([f"save {path}"], output={"path": path})
    if spec.settings.s3:
        try:
            if packages.missing(["rclone"]):
                packages.install(["rclone"], spec.settings.s3["env"])
            outcome.output["s3"] = upload(spec.settings, path)
        except SlipwayError as error:
            raise SlipwayError(f"Saved {path}, but only there. {error}") from None
        outcome.change(f"send {outcome.output['s3']}")
    return outcome


def export(spec: EncryptSnapshot, check_mode: bool) -> Outcome:
    """An encrypted copy in the login's own temporary directory, from which the controller fetches it."""
    encrypt(spec.path, spec.target, spec.passphrase)
    return Outcome(output={"size": os.path.getsize(spec.target)})


def save(settings: SnapshotSettings) -> str:
    etcd = Etcd.of(settings.access).at(f"https://127.0.0.1:{paths.ETCD_CLIENT_PORT}")
    with workspace(settings) as scratch:
        insist_on_room(scratch, etcd.layout.etcd, copies=2)
        etcd.call("snapshot", "save", f"{scratch}/etcd.db", limit=LIMIT)
        return pack(settings, f"{scratch}/etcd.db")


def pack(settings: SnapshotSettings, database: str) -> str:
    """The archive gets its name only once it has passed the checks of a restore."""
    etcd, draft = Etcd.of(settings.access), f"{database}.archive"
    run([etcd.beside("etcdutl"), "snapshot", "status", database], timeout=LIMIT)
    snapshot_archive.write(draft, database, etcd.layout.keys, settings.cluster, settings.compress)
    try:
        snapshot_archive.read_restorable(draft)
    except SlipwayError as error:
        raise SlipwayError(
            f"The snapshot was not saved, as it could not be restored. {error} The older snapshots are kept. "
            f"If {etcd.layout.keys} has lost a file, run site.yml."
        ) from None
    path = f"{settings.directory}/{_prefix(settings)}{int(time.time())}.tar{'.gz' if settings.compress else ''}"
    files.replace(draft, path)
    return path


def upload(settings: SnapshotSettings, path: str) -> str:
    bucket, name = Bucket(settings.s3), os.path.basename(path) + ENCRYPTED_SUFFIX
    with workspace(settings) as scratch:
        copy = f"{scratch}/{name}"
        encrypt(path, copy, settings.passphrase)
        sent = _digest(copy)
        bucket.upload(copy, name)
        # No ETag is trusted, so the proof is to fetch it as a restore would.
        files.remove(copy)
        bucket.download(bucket.address(name), copy)
        if _digest(copy) != sent:
            bucket.delete(name)
            raise SlipwayError(f"{bucket.address(name)} came back changed, and was deleted. The older ones are kept.")
    return bucket.address(name)


def _digest(path: str) -> bytes:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while piece := stream.read(MIB):
            digest.update(piece)
    return digest.digest()


def encrypt(path: str, target: str, passphrase: str) -> None:
    # The node tool also runs on agents, which have no `cryptography`.
    from . import age

    with open(path, "rb") as source, open(target, "xb") as stream:
        stream.writelines(age.encrypt(source, passphrase))


@contextlib.contextmanager
def workspace(settings: SnapshotSettings) -> Iterator[str]:
    """A private directory beside the snapshots. Several servers may share theirs."""
    directory, prefix = settings.directory, f".slipway-{settings.access.node_name}+"
    try:
        files.make_directory(directory, 0o700)
        files.make_directory(paths.RUN)
        with open(f"{paths.RUN}/snapshot.lock", "w", opener=snapshot_archive.private) as lock:
            # Blocking is safe: the holder's work is limited to LIMIT seconds.
            fcntl.flock(lock, fcntl.LOCK_EX)
            for abandoned in glob.glob(f"{glob.escape(f'{directory}/{prefix}')}*"):
                shutil.rmtree(abandoned)
            with tempfile.TemporaryDirectory(dir=directory, prefix=prefix) as scratch:
                yield scratch
    except OSError as error:
        raise SlipwayError(f"Cannot write in {directory}: {error.strerror}. The older snapshots are kept.") from None


def insist_on_room(directory: str, etcd_directory: str, copies: int) -> None:
    """etcd is usually on the same disk, and stops if that is full for even a moment."""
    database = f"{etcd_directory}/member/snap/db"
    # A running etcd still has a file that was deleted, and a snapshot is then the way to keep its data.
    needed = copies * os.path.getsize(database) if os.path.exists(database) else 0
    free = shutil.disk_usage(directory).free
    if free < needed:
        raise SlipwayError(
            f"No space is left in {os.path.dirname(directory)}: a snapshot needs {needed // MIB + 1} MiB, and "
            f"{free // MIB} are free. The older snapshots are kept."
        )


def _prefix(settings: SnapshotSettings) -> str:
    return f"{settings.name}-{settings.access.node_name}-"


def expired(names: list[str], prefix: str, retention: int, checked: str = "") -> list[str]:
    """This server's scheduled snapshots beyond the newest `retention`. With 0, all are kept.

    `checked` is the one just saved, and the only one known to be good. It counts as the newest whatever the clock said.
    """
    pattern = re.compile(re.escape(prefix) + r"(\d+)\.tar(\.gz)?(\.age)?")
    ours = sorted((name == checked, int(found[1]), name) for name in names if (found := pattern.fullmatch(name)))
    return [name for *__, name in ours[:-retention]] if retention else []
