"""The steps of snapshot.yml and restore.yml."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional

from .access import Access
from .record import NodeRecord, RestoreMarker
from .serialization import optional
from .spec import Spec
from .survey import SnapshotSource

ENCRYPTED_SUFFIX = ".age"


@dataclass(frozen=True)
class SnapshotSettings:
    """The timer's are stored as snapshot.json."""

    access: Access
    # The cluster's settings, which go into the archive.
    cluster: Mapping[str, Any]
    directory: str
    name: str
    compress: bool
    # How many the timer keeps. With 0, it keeps all.
    retention: int = 0
    # The etcd-s3 options without their prefix. Empty if the snapshot stays on the server.
    s3: Mapping[str, Any] = optional(dict)
    passphrase: str = optional(str)


@dataclass(frozen=True)
class TakeSnapshot(Spec):
    function = "_backup.snapshots.take"

    settings: SnapshotSettings


@dataclass(frozen=True)
class EncryptSnapshot(Spec):
    function = "_backup.snapshots.export"

    path: str
    target: str
    passphrase: str


@dataclass(frozen=True)
class ArchiveAccess:
    """What a server needs to fetch and open any archive."""

    passphrase: str
    s3: Mapping[str, Any]
    env: Mapping[str, str]
    ca_certificates: Sequence[str]


@dataclass(frozen=True)
class FindSnapshot(Spec):
    function = "_steps.restore_source.find"

    data_dir: str
    paths: Sequence[str]
    # The directory of a survivor's write-ahead log. Empty on any other server.
    wal: str


@dataclass(frozen=True)
class VerifySnapshot(Spec):
    function = "_steps.restore_source.verify"

    source: SnapshotSource
    archive: ArchiveAccess


@dataclass(frozen=True)
class UnpackSnapshot(Spec):
    function = "_steps.restore.prepare"

    source: SnapshotSource
    archive: ArchiveAccess
    access: Access
    # What it had when it was verified. Empty for a survivor's.
    checksum: str
    # The new cluster's initial-cluster-token.
    token: str


@dataclass(frozen=True)
class StopForRestore(Spec):
    function = "_steps.restore.fence"

    data_dir: str
    timeout: int
    # Where a server must no longer listen afterwards. An agent has no ports.
    address: str
    ports: Sequence[int]


@dataclass(frozen=True)
class RescueSurvivor(Spec):
    function = "_steps.restore.rescue"

    settings: SnapshotSettings
    timeout: int


@dataclass(frozen=True)
class BeginRestore(Spec):
    function = "_steps.restore.begin"

    data_dir: str
    # The value of slipway_snapshot.
    asked: str
    source: SnapshotSource


@dataclass(frozen=True)
class ResumeAfterFailure(Spec):
    function = "_steps.restore.resume"

    data_dir: str
    # The components that ran or were enabled before, and the marker of an earlier restore.
    components: Sequence[str]
    marker: Optional[RestoreMarker]
    # It acts only if one of the servers is among the hosts that have failed.
    servers: Sequence[str]
    failed: Sequence[str]


@dataclass(frozen=True)
class SetDataAside(Spec):
    function = "_steps.restore.clear"

    data_dir: str
    host: str
    # Whether the snapshot is restored to this host.
    first: bool
    # Whether its kubelet has the identity of another cluster than the snapshot's.
    foreign_identity: bool
    record: NodeRecord
    servers: Sequence[str]
    # Whether this host is one of them.
    server: bool = True


@dataclass(frozen=True)
class InstallSnapshot(Spec):
    function = "_steps.restore.install"

    data_dir: str


@dataclass(frozen=True)
class FinishRestore(Spec):
    function = "_steps.restore.finish"

    access: Access
    timeout: int
    # The node names of the inventory's servers.
    servers: Sequence[str]


def s3_address(s3: Mapping[str, Any], name: str = "") -> str:
    return f"s3://{posixpath.join(s3['bucket'], s3['folder'], name)}"
