"""What a host stores of itself. The field names are a stored format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional

from .._base.paths import FORMAT
from .access import Access
from .serialization import optional, stored_as


@dataclass(frozen=True)
class NodeRecord:
    """node.json: what later runs must know of a host, whatever the inventory then says. A fresh host's is false."""

    format: int = FORMAT
    role: str = ""
    data_dir: str = ""
    # Empty in records of 0.2.0.
    cluster_id: str = optional(str)
    node_name: str = ""
    # The name before with-node-id added to it.
    base_name: str = ""
    node_ip: str = ""
    node_ipv6: str = optional(str)
    versions: Mapping[str, str] = field(default_factory=dict)
    # The endpoint of a runtime that the operator runs. Empty for Slipway's containerd.
    runtime: str = ""
    # The host was taken over from kubeadm, and keeps the runtime that it had.
    adopted: bool = optional(bool)
    snapshotter: str = ""
    cni_bin: str = ""
    # Empty for the kubelet's default.
    kubelet_dir: str = optional(str)
    # Empty for containerd's default. A node that joined beside another containerd has one of its own.
    containerd_socket: str = optional(str)
    # Only of a node that joined by token, which cannot change them later.
    taints: Optional[Sequence[str]] = None
    # False for a host that ran under SELinux before Slipway labelled anything. None in records of 0.1.0.
    follows_selinux: Optional[bool] = optional(lambda: None)
    # Whether slipway_firewall_ports has opened any.
    firewall_ports: bool = optional(bool)
    # The interfaces that accepted router advertisements before forwarding was turned on.
    accept_ra: Sequence[str] = optional(list)
    # What the last run looked at, so that the next survey has it in one call.
    read: Sequence[str] = field(default_factory=list)
    listed: Sequence[str] = stored_as("list", list)
    groups: Sequence[str] = field(default_factory=list)
    # Only on a server: the settings that all nodes share, and its way to etcd and the API.
    cluster: Mapping[str, Any] = optional(dict)
    access: Access = optional(Access)

    def __bool__(self) -> bool:
        return bool(self.data_dir)


@dataclass(frozen=True)
class Bootstrap:
    """founding.json, written before etcd first starts, so that an interrupted bootstrap resumes as it began."""

    token: str
    # The peer URL of each initial member, by its name.
    members: Mapping[str, str]


@dataclass(frozen=True)
class RestoreMarker:
    """restore.json, on the server that a snapshot is being restored to."""

    state: str
    # The value of slipway_snapshot.
    asked: str
    # The archive, if it is on this server.
    path: str
