"""The checks that start conditions and health checks are made of.

A component's manifest stores them by their field names alone, so each kind needs a set of names of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Union

from .._base.paths import CONTAINERD_SOCKET
from .access import Datastore
from .serialization import optional, stored_as


@dataclass(frozen=True)
class UnitRuns:
    """For a program that offers no better sign of health."""


@dataclass(frozen=True)
class UrlAnswers:
    url: str
    ca_file: str = optional(str)


@dataclass(frozen=True)
class FileExists:
    file: str


@dataclass(frozen=True)
class SocketAccepts:
    socket: str


@dataclass(frozen=True)
class DatastoreAnswers:
    datastore: Datastore


@dataclass(frozen=True)
class ContainerdServes:
    ctr: str
    address: str = optional(lambda: CONTAINERD_SOCKET)


@dataclass(frozen=True)
class ApiAllows:
    # The resourceAttributes of SelfSubjectAccessReviews.
    allowed: Sequence[Mapping[str, str]]
    # The API's URL, and the paths of the CA, the certificate and the key.
    api: Sequence[str]


@dataclass(frozen=True)
class SyncReports:
    """The status file of slipway-sync has a true value in `field`."""

    sync: str
    field: str
    # What to say while it has none.
    waiting: str


@dataclass(frozen=True)
class EtcdHasData:
    """A member of a bootstrapped cluster may start only from its write-ahead log."""

    wal: str
    bootstrapped: str = stored_as("formed", str)


Check = Union[
    UnitRuns,
    UrlAnswers,
    FileExists,
    SocketAccepts,
    DatastoreAnswers,
    ContainerdServes,
    ApiAllows,
    SyncReports,
    EtcdHasData,
]
