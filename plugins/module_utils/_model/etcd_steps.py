"""The steps that give a server its place in etcd, or attach it to an external one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .access import Access, Datastore
from .component import Component
from .spec import Spec


@dataclass(frozen=True)
class FinishBootstrap(Spec):
    function = "_cluster.etcd_member.finish_bootstrap"

    access: Access
    component: Component
    timeout: int


@dataclass(frozen=True)
class AnnounceLearner(Spec):
    function = "_cluster.etcd_member.announce"

    access: Access
    timeout: int
    # The name and peer URL of each other member that has lost its data, and would keep etcd from taking a learner.
    also_stale: Sequence[Sequence[str]]
    # One of this member's files is missing or cut short. The plan has checked that the others keep their quorum.
    lost_files: bool = False


@dataclass(frozen=True)
class PromoteMember(Spec):
    function = "_cluster.etcd_member.promote"

    access: Access
    component: Component
    timeout: int


@dataclass(frozen=True)
class MakeRoomInEtcd(Spec):
    function = "_cluster.etcd_space.make_room"

    access: Access
    timeout: int
    # The free bytes on each member's disk, by its name, where the survey has them.
    disk_free: Mapping[str, int]


@dataclass(frozen=True)
class CheckEtcdSpace(Spec):
    function = "_cluster.etcd_space.check"
    takes_host_lock = False

    access: Access


@dataclass(frozen=True)
class CheckExternalEtcd(Spec):
    function = "_cluster.external_etcd.check"
    takes_host_lock = False

    access: Access
    # The hash of the cluster's CA.
    ca: str
    may_be_empty: bool
    # The endpoints that have worked before, and so may be down for a while.
    known: Sequence[str]
    # The further endpoints that any server uses or is about to, which must lead to the same etcd.
    others: Sequence[Datastore] = ()


@dataclass(frozen=True)
class AttachExternalEtcd(Spec):
    function = "_cluster.external_etcd.attach"

    access: Access
    # The API server is unhealthy and runs with old settings, so the rolling restart could not start.
    stranded: bool = False
