"""The steps of status.yml and verify.yml."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
