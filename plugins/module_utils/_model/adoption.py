"""What kubeadm has left on a host, and the steps that take it over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional

from .access import Access, Datastore
from .cluster import ClusterView, Member
from .component import Component
from .key_steps import Leaf
from .node_steps import Admit
from .spec import Spec

# In the cluster's settings, until the last host has been adopted.
ADOPTING = "adopting"
# A host's stages. In the first it still runs on kubeadm's files.
COPIED, SWITCHING, SWITCHED = "copied", "switching", "switched"

KUBERNETES = "/etc/kubernetes"
MANIFESTS = f"{KUBERNETES}/manifests"
ADMIN_CONF = f"{KUBERNETES}/admin.conf"
BEFORE = "/etc/kubernetes.before-slipway"
KUBELET_UNIT = "kubelet.service"
KUBE_PROXY = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"


@dataclass(frozen=True)
class KubeadmServer:
    """What a server's files, API server and etcd said."""

    # Why it is not healthy. The rest may then be incomplete.
    problem: str = ""
    # By path, the SHA-256 of each key that exists, and the text of the files that the plan has to read.
    digests: Mapping[str, str] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict, repr=False)
    # etcd's data is a mount point, and Slipway's directory for it is on another disk.
    leaves_its_disk: bool = False
    members: Sequence[Member] = field(default_factory=list)
    view: ClusterView = field(default_factory=ClusterView)
    # kubeadm's ClusterConfiguration, and the configuration of its kube-proxy. Empty if there is none.
    configuration: str = ""
    proxy_configuration: str = ""
    # Empty unless DNS is kubeadm's Deployment behind its Service.
    corefile: str = ""
    dns_image: str = ""
    dns_addresses: Sequence[str] = field(default_factory=list)
    # Whether the servers' Nodes have kubeadm's taint.
    tainted: bool = False


@dataclass(frozen=True)
class KubeadmHost:
    """False for a host on which no kubelet.service runs, and none has been taken over."""

    stage: str = ""
    kubelet: Sequence[str] = field(default_factory=list)
    kubelet_configuration: str = ""
    # Without its key.
    kubelet_certificate: str = ""
    # The text of each static pod, by its path.
    manifests: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Added by the controller.
    runtime: str = ""
    server: KubeadmServer = field(default_factory=KubeadmServer)

    def __bool__(self) -> bool:
        return bool(self.kubelet)


@dataclass(frozen=True)
class Progress:
    """A host's way from kubeadm to Slipway, with all that the way back needs. The field names are a stored format."""

    stage: str
    found: KubeadmHost = field(default_factory=KubeadmHost)
    # The files that are set aside.
    paths: Sequence[str] = field(default_factory=list)
    # kubeadm's directory for etcd's data. Empty on a host that has no member.
    etcd_directory: str = ""
    # The UIDs of the pods that were Ready.
    ready_pods: Sequence[str] = field(default_factory=list)
    # Its own API server, or for an agent any.
    api_url: str = ""


@dataclass(frozen=True)
class ReadKubeadm(Spec):
    function = "_adoption.reading.host"
    takes_host_lock = False

    data_dir: str


@dataclass(frozen=True)
class ReadKubeadmServer(Spec):
    function = "_adoption.reading.server"
    takes_host_lock = False

    data_dir: str
    api_url: str
    ca_file: str
    keys: Sequence[str]
    texts: Sequence[str]
    # How its API server reaches etcd. The directory is empty if that etcd is external.
    etcd: Datastore
    etcd_directory: str


@dataclass(frozen=True)
class CopyKubeadmFiles(Spec):
    function = "_adoption.kubeadm_files.copy"

    data_dir: str
    # With these two, it checks that the snapshot has room.
    etcd_directory: str = ""
    snapshot_directory: str = ""


@dataclass(frozen=True)
class TakeOver(Spec):
    """One host's turn. If it does not become healthy, it goes back to kubeadm's files."""

    function = "_adoption.takeover.take_over"

    data_dir: str
    timeout: int
    node: str
    found: KubeadmHost
    # In starting order.
    components: Sequence[Component]
    ca: str
    servers: Sequence[str]
    # Where the node reaches the API before its turn, and after it.
    api_url: str
    balancer_url: str
    # kubeadm's files, and the paths that others go on using.
    paths: Sequence[str]
    in_use: Sequence[str]

    # The rest is for a server.
    server: Optional[Access] = None
    # The command lines of kubeadm's control plane, in the order in which it is stopped.
    programs: Sequence[Sequence[str]] = field(default_factory=list, repr=False)
    etcd_directory: str = ""
    member_id: str = ""
    serving: Optional[Leaf] = None
    # Whether kubeadm's API servers can read what this one encrypts.
    encrypts: bool = False


@dataclass(frozen=True)
class FinishAdoption(Spec):
    function = "_adoption.finish.finish"
    takes_host_lock = False

    # It records the settings of an ordinary cluster.
    admit: Admit
    # The address of each node.
    kubelets: Mapping[str, str]
    # API objects of kubeadm's to delete.
    surplus: Sequence[Mapping[str, Any]]
