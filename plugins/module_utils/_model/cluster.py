"""The cluster as etcd and the API show it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import packaged
from .packaged import LocalVolume
from .users import Grant

# In the settings of a cluster that was kubeadm's, with the API's `endpoint`.
ADOPTED = "adopted"
# Settings that no inventory could give again. They last through a restore, and through the loss of all servers.
LASTING = (packaged.KEY, ADOPTED)


@dataclass(frozen=True)
class Member:
    id: str
    # Empty until the member has started once.
    name: str
    peer_url: str
    client_url: str
    learner: bool

    @property
    def label(self) -> str:
        return self.name or self.peer_url


@dataclass(frozen=True)
class Space:
    """One member's database, in bytes. The quota limits `size`. Defragmenting brings that down to `in_use`."""

    size: int
    in_use: int
    quota: int
    leader: bool = False


@dataclass(frozen=True)
class FullEtcd:
    """A member that refuses writes, under the alarm NOSPACE."""

    space: Space
    # Bytes. A defragmentation writes a second file.
    disk_free: int


@dataclass(frozen=True)
class NodeSummary:
    ready: bool = False
    # The message of its Ready condition.
    why: str = ""
    version: str = ""
    boot_id: str = ""
    address: str = ""
    control_plane: bool = False
    cordoned: bool = False
    # The operation that set the cordon, if Slipway did.
    cordoned_by: str = ""
    # Whether a cloud controller has taken it up.
    initialised: bool = False
    # The name in the inventory under which a run admitted it. Empty for a node that joined by token.
    host: str = ""
    # It lacks the labels that a kubelet sets when it starts.
    unregistered: bool = False
    # The other conditions that hold, such as DiskPressure.
    conditions: Sequence[str] = field(default_factory=list)
    # The first address of its IPv4 pod range, which its end of the tunnel has.
    tunnel_address: str = ""


@dataclass(frozen=True)
class ClusterView:
    """False if no API server has answered."""

    answered: bool = False
    # The settings that all nodes share, as the last run recorded them.
    settings: Mapping[str, Any] = field(default_factory=dict)
    # The address and port of each server, by its node's name.
    servers: Mapping[str, str] = field(default_factory=dict)
    nodes: Mapping[str, NodeSummary] = field(default_factory=dict)
    volumes: Sequence[LocalVolume] = field(default_factory=list)
    users: Sequence[Grant] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.answered

    def node(self, name: str) -> NodeSummary:
        """A node that does not exist has nothing set."""
        return self.nodes.get(name) or NodeSummary()


def quorum(voters: int) -> int:
    return voters // 2 + 1


def removal_refusal(members: Sequence[Member], healthy: Collection[str], leaving: Sequence[str]) -> str:
    """Why the members with these IDs cannot leave, one after the other. Empty if they can."""
    voters = {member.id: member for member in members if not member.learner}
    for identifier in leaving:
        gone = voters.pop(identifier, None)
        if gone is None:
            continue
        if not voters:
            return f"{gone.label} is the last server."
        down = [member.label for member in voters.values() if member.id not in healthy]
        if len(voters) - len(down) < quorum(len(voters)):
            return (
                f"Without {gone.label}, etcd would have {len(voters) - len(down)} healthy of {len(voters)} voters, "
                f"which is no quorum. Not healthy: {', '.join(down)}."
            )
    return ""
