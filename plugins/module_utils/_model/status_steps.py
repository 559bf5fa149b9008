"""The steps of status.yml, verify.yml and support.yml."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .access import Access
from .cluster import Member
from .packaged import Packaged
from .spec import Spec


@dataclass(frozen=True)
class ReadMembers(Spec):
    function = "_steps.status.members"
    takes_host_lock = False

    access: Access
    members: Sequence[Member]


@dataclass(frozen=True)
class ReadSnapshots(Spec):
    function = "_steps.status.snapshots"
    takes_host_lock = False

    directory: str
    node_name: str


@dataclass(frozen=True)
class ReadPackaged(Spec):
    function = "_steps.status_packaged.components"
    takes_host_lock = False

    access: Access
    packaged: Packaged
    # Another pod network answers for NetworkPolicy itself.
    own_network: bool = True


@dataclass(frozen=True)
class FindDirectories(Spec):
    function = "_steps.status_packaged.directories"
    takes_host_lock = False

    paths: Sequence[str]


@dataclass(frozen=True)
class VerifyCluster(Spec):
    function = "_steps.verify.verify"
    takes_host_lock = False

    access: Access
    timeout: int
    image: str
    packaged: Packaged = field(default_factory=Packaged)
    # By host, what ProbeLinks has found.
    links: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
    network: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Link:
    """What came back from another node, over the pod network."""

    source: str
    target: str
    ping: bool
    tcp: bool
    # The size of a packet that was lost although a small one was not. 0 if none was.
    lost_size: int = 0


@dataclass(frozen=True)
class ProbeLinks(Spec):
    function = "_diagnosis.links.probe"
    takes_host_lock = False

    node: str
    # By node, the address to call it at.
    targets: Mapping[str, str]


@dataclass(frozen=True)
class ExamineHost(Spec):
    function = "_diagnosis.host.examine"
    takes_host_lock = False

    data_dir: str
    # The components whose logs are wanted.
    unhealthy: Sequence[str]


@dataclass(frozen=True)
class GatherHost(Spec):
    function = "_diagnosis.gathering.of_host"
    takes_host_lock = False

    data_dir: str


@dataclass(frozen=True)
class GatherCluster(Spec):
    function = "_diagnosis.gathering.of_cluster"
    takes_host_lock = False

    access: Access
