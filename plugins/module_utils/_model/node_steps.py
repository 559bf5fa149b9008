"""The steps that admit nodes, wait for them, and take them out of service for an upgrade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional, Union

from .access import Access, KubeletAccess
from .spec import Spec
from .users import User

# A node that joined by token has no server in the inventory, and makes its own calls.
Caller = Union[Access, KubeletAccess]


@dataclass(frozen=True)
class CloudNode:
    """What a cloud controller should find on a Node."""

    provider: str
    node_ip: str
    provider_id: str


@dataclass(frozen=True)
class WantedNode:
    name: str
    # Its name in the inventory.
    host: str
    labels: Mapping[str, str]
    taints: Sequence[Mapping[str, str]]
    # For the Node's status. Empty if its kubelet knows them all.
    addresses: Sequence[Mapping[str, str]]
    # The names and addresses that its serving certificate may have.
    certificate_hosts: Sequence[str]
    boot_id: str
    # The operator brings the pod network, so the Node may stay NotReady.
    own_network: bool
    provider_id: str = ""
    cloud: Optional[CloudNode] = None
    # What a new Node has until its kubelet reports.
    status: Mapping[str, Any] = field(default_factory=dict)
    # What its host gives pods their addresses from, in the order of cluster-cidr.
    pod_ranges: Sequence[str] = ()

    @property
    def pin(self) -> dict[str, Any]:
        """Its entry in the ConfigMap slipway-nodes."""
        return {"host": self.host, "hosts": list(self.certificate_hosts)}


@dataclass(frozen=True)
class ClusterSetup:
    settings: Mapping[str, Any]
    servers: Mapping[str, str]
    # The ID and secret of each standing token.
    tokens: Sequence[Sequence[str]]
    # API objects to apply, and to delete.
    objects: Sequence[Mapping[str, Any]]
    surplus: Sequence[Mapping[str, Any]] = ()
    # The binding of cluster-admin, and the group in it that a rotation has just made.
    administrators: Mapping[str, Any] = field(default_factory=dict)
    new_admins: str = ""
    # None keeps those that the cluster has.
    users: Optional[Sequence[User]] = None
    # The API's URL in cluster-info. Only an adopted cluster has one there.
    endpoint: str = ""


@dataclass(frozen=True)
class Admit(Spec):
    function = "_cluster.admission.admit"
    takes_host_lock = False

    access: Access
    timeout: int
    cluster: Optional[ClusterSetup] = None
    nodes: Sequence[WantedNode] = ()
    # Whether to make a join token for this run.
    mint: bool = False
    # Created where the cluster has none of that name.
    runtime_classes: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True)
class WaitForNodes(Spec):
    function = "_steps.ready.nodes_ready"
    takes_host_lock = False

    access: Access
    timeout: int
    nodes: Sequence[WantedNode]
    # The hosts that have failed in this run.
    absent: Sequence[str]
    # The run's join token, which is revoked afterwards.
    token: str = ""
    # An addon may yet bring the pod network.
    network_follows: bool = False
    # The nodes to call through the tunnel, and the cluster's setting of it.
    joining: Sequence[str] = ()
    network: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class WaitForOwnNode(Spec):
    function = "_steps.ready.own_node_ready"

    access: KubeletAccess
    timeout: int
    node: WantedNode
    # The cluster's setting of the tunnel, if the node is to call a server through it.
    network: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class DrainForUpgrade(Spec):
    function = "_steps.upgrade.drain"
    takes_host_lock = False

    access: Caller
    node: str
    timeout: int


@dataclass(frozen=True)
class UncordonAfterFailure(Spec):
    function = "_steps.upgrade.give_back"
    takes_host_lock = False

    access: Caller
    node: str


@dataclass(frozen=True)
class ResumeAfterUpgrade(Spec):
    function = "_steps.upgrade.resume"
    takes_host_lock = False

    access: Caller
    node: str
    timeout: int
    version: str
    without_network: bool
