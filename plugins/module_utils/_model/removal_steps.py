"""The steps of remove_node.yml and reset.yml."""

from collections.abc import Sequence
from dataclasses import dataclass

from .access import Access
from .record import NodeRecord
from .spec import Spec


@dataclass(frozen=True)
class DrainForRemoval(Spec):
    function = "_steps.remove_node.drain"
    takes_host_lock = False

    access: Access
    timeout: int
    nodes: Sequence[str]
    # The IDs of the etcd members that will leave.
    members: Sequence[str]


@dataclass(frozen=True)
class RemoveMembers(Spec):
    function = "_steps.remove_node.expel"
    takes_host_lock = False

    # It leads to a server that stays.
    access: Access
    timeout: int
    nodes: Sequence[str]
    members: Sequence[str]
    # Whether this host is the one that leaves.
    own: bool
    # The nodes to uncordon if the members cannot leave after all.
    drained: Sequence[str]


@dataclass(frozen=True)
class WithdrawServer(Spec):
    """For a server that is no member, because the cluster's etcd is external."""

    function = "_steps.remove_node.withdraw"
    takes_host_lock = False

    access: Access
    timeout: int
    nodes: Sequence[str]


@dataclass(frozen=True)
class DeleteNodes(Spec):
    function = "_steps.remove_node.forget"
    takes_host_lock = False

    access: Access
    timeout: int
    nodes: Sequence[str]
    # Names in the inventory, whose recorded addresses go too.
    hosts: Sequence[str] = ()


@dataclass(frozen=True)
class StopComponents(Spec):
    function = "_steps.reset.stop"


@dataclass(frozen=True)
class ResetHost(Spec):
    function = "_steps.reset.reset"

    host: str
    record: NodeRecord
