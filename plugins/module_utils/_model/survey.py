"""What a run knows of a host before it plans, and the steps that find it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional, TypedDict

from .adoption import KubeadmHost
from .cluster import ClusterView, FullEtcd, Member
from .component import State
from .key_state import KeyState
from .own_state import Damage, Remedy
from .packaged import VolumeRecord
from .record import Bootstrap, NodeRecord, RestoreMarker
from .spec import Spec


@dataclass(frozen=True)
class ReadHost(Spec):
    function = "_steps.survey.survey"
    takes_host_lock = False

    data_dir: str
    # Files to read, directories and sockets to list, and groups to look up.
    read: Sequence[str]
    listed: Sequence[str]
    groups: Sequence[str]


@dataclass(frozen=True)
class ProbeMirror(Spec):
    function = "_host.mirror.probe"
    takes_host_lock = False

    # By package, pairs of a version and one of its URLs, the preferred first.
    urls: Mapping[str, Sequence[Sequence[str]]]
    env: Mapping[str, str]
    ca_certificates: Sequence[str]


@dataclass(frozen=True)
class DiscoverCluster(Spec):
    """For an agent with no server in the inventory."""

    function = "_cluster.discovery.discover"
    takes_host_lock = False

    url: str
    token: str
    ca_hash: str
    node_name: str
    ca_file: str
    # Where a node that has joined asks with its own identity.
    member_urls: Sequence[str]


# These two stay mappings, as units hold digests of them.
class FileContent(TypedDict):
    kind: str
    text: Optional[str]
    error: Optional[str]
    entries: dict[str, Any]


class Listing(TypedDict, total=False):
    kind: str
    # The size and time of each entry of a directory, and of a file.
    entries: dict[str, list[int]]
    written: list[int]
    executable: bool


@dataclass(frozen=True)
class Address:
    address: str
    prefix: int
    interface: str
    is_global: bool = True
    # A temporary, duplicate or deprecated IPv6 address.
    fleeting: bool = False
    mtu: int = 0
    accept_ra: int = 0
    forwards_ipv6: bool = False


@dataclass(frozen=True)
class Route:
    destination: str
    interface: str


@dataclass(frozen=True)
class SysctlOverride:
    value: str
    path: str


@dataclass(frozen=True)
class Login:
    home: str
    uid: int
    gid: int


@dataclass(frozen=True)
class Disk:
    path: str
    device: int
    # In MiB.
    free: int
    size: int


@dataclass(frozen=True)
class Resources:
    bits: int = 0
    # In MiB.
    memory: int = 0
    # Under `programs` and `data`.
    disks: Mapping[str, Disk] = field(default_factory=dict)
    kernel: str = ""
    missing_modules: Sequence[str] = field(default_factory=list)
    # Whether it has WireGuard in its kernel, and as a program.
    wireguard: bool = False
    wireguard_go: bool = False
    memory_cgroup: bool = False
    # On a Raspberry Pi, the file with the kernel's command line, and whether that asked for the memory cgroup.
    boot_line: str = ""
    booted_with_fix: bool = False
    wants_reboot: bool = False


@dataclass(frozen=True)
class DatastoreHealth:
    problem: str = ""
    # The reason for each endpoint that is down.
    silent: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Discovery:
    cluster: ClusterView = field(default_factory=ClusterView)
    ca: str = ""
    # What went wrong, and the option to correct.
    problem: str = ""
    variable: str = ""


@dataclass(frozen=True)
class Bundle:
    root: str = ""
    # The checksum of each path, and by architecture the path of each image.
    files: Mapping[str, str] = field(default_factory=dict)
    images: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    problem: str = ""


@dataclass(frozen=True)
class Patches:
    listed: Sequence[Mapping[str, Any]] = field(default_factory=list)
    # Pairs of problem and remedy.
    faults: Sequence[Sequence[str]] = field(default_factory=list)
    warnings: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class SnapshotTimer:
    """Where scheduled snapshots go, and how many are kept there. `bucket` is an s3:// address, or empty."""

    directory: str
    retention: int
    bucket: str = ""
    s3_retention: int = 0


@dataclass(frozen=True)
class SnapshotSource:
    # `server`, `controller`, `s3` or `survivor`.
    kind: str
    path: str
    # For messages.
    name: str


@dataclass(frozen=True)
class CheckedSnapshot:
    """All but the source is empty if check mode kept the server from opening the archive."""

    source: SnapshotSource
    cluster: Mapping[str, Any] = field(default_factory=dict)
    ca: str = ""
    checksum: str = ""
    keys: KeyState = field(default_factory=KeyState)


@dataclass(frozen=True)
class Survey:
    """False for a host that could not be read. Such a host is unknown, not fresh."""

    hostname: str = ""
    machine_id: str = ""
    boot_id: str = ""
    architecture: str = ""
    glibc: str = ""
    python: str = ""
    time: float = 0
    resources: Resources = field(default_factory=Resources)
    cgroup_v2: bool = False
    can_raise_limits: bool = False
    apparmor: bool = False
    selinux: str = ""
    package_manager: str = ""
    # The package for each need that the host does not meet.
    lacking_packages: Mapping[str, str] = field(default_factory=dict)
    haproxy: str = ""
    firewall: str = ""
    network_manager: bool = False
    networkd: bool = False
    dbus: bool = False
    # Whether the host's own containerd.service runs or would at boot, and whether that or Docker is installed at all.
    other_containerd: bool = False
    other_runtime_installed: bool = False
    # The path of each program that gives a runtime handler, by the handler's name.
    runtimes: Mapping[str, str] = field(default_factory=dict)
    # The CNI configurations of others, and whether each builds on ours.
    cni_configurations: Mapping[str, bool] = field(default_factory=dict)
    sysctl_overrides: Mapping[str, SysctlOverride] = field(default_factory=dict)
    # These two only of a host that has not joined.
    routes: Sequence[Route] = field(default_factory=list)
    input_catch_all: str = ""
    # Other installations of Kubernetes.
    rivals: Sequence[str] = field(default_factory=list)
    addresses: Sequence[Address] = field(default_factory=list)
    default_interface: str = ""
    default_source: str = ""
    # Who else holds each port, as in {"tcp/6443": "nginx"}.
    listeners: Mapping[str, str] = field(default_factory=dict)
    resolvers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # root, and then the user that Ansible logged in as.
    logins: Sequence[Login] = field(default_factory=list)

    # What ReadHost asked for.
    files: Mapping[str, FileContent] = field(default_factory=dict)
    listings: Mapping[str, Listing] = field(default_factory=dict)
    groups: Mapping[str, Optional[int]] = field(default_factory=dict)

    # Slipway's state on any node.
    record: NodeRecord = field(default_factory=NodeRecord)
    stamps: Mapping[str, str] = field(default_factory=dict)
    components: Mapping[str, State] = field(default_factory=dict)
    # The hash of the CA that the kubelet trusts, and the end of its client certificate.
    node_ca: str = ""
    identity_expiry: float = 0
    # The key identifiers of the CAs that have signed the kubelet's client and serving certificates.
    client_issuer: str = ""
    serving_issuer: str = ""
    known_servers: Sequence[str] = field(default_factory=list)
    # What the built-in pod network gives addresses from on this host.
    pod_ranges: Sequence[str] = field(default_factory=list)
    volumes: Sequence[VolumeRecord] = field(default_factory=list)
    damage: Sequence[Damage] = field(default_factory=list)
    # Without a record: the data-dir that Slipway once used here, and the hash of a CA that was put there by hand.
    lost_state: str = ""
    brought_ca: str = ""

    # A server's disk. `ca` is the hash of the CA whose key it holds.
    ca: str = ""
    ca_key_id: str = ""
    keys: KeyState = field(default_factory=KeyState)
    bootstrap: Optional[Bootstrap] = None
    bootstrapped: bool = False
    wal: bool = False
    member_id: str = ""
    restore: Optional[RestoreMarker] = None
    helm: Sequence[str] = field(default_factory=list)
    snapshot_timer: Optional[SnapshotTimer] = None
    # The end of each certificate, by its file's name.
    expiry: Mapping[str, float] = field(default_factory=dict)

    # What a server's etcd and API server said, if they answered. `silent` has the peer URLs that it cannot reach.
    members: Sequence[Member] = field(default_factory=list)
    silent: Sequence[str] = field(default_factory=list)
    full_etcd: Optional[FullEtcd] = None
    datastore: Optional[DatastoreHealth] = None
    cluster: ClusterView = field(default_factory=ClusterView)
    unreadable_record: str = ""

    # Added by the controller. `clock` is the least and the most by which the host's clock is ahead of its own.
    clock: Sequence[float] = (0, 0)
    # For a server that may found a cluster: by package, which of the default versions its mirror has.
    mirror: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bundle: Bundle = field(default_factory=Bundle)
    patches: Patches = field(default_factory=Patches)
    discovery: Discovery = field(default_factory=Discovery)
    snapshot: Optional[CheckedSnapshot] = None
    # Only for the playbook adopt.
    kubeadm: KubeadmHost = field(default_factory=KubeadmHost)

    def __bool__(self) -> bool:
        return bool(self.python)

    def damaged(self, *remedies: Remedy) -> list[Damage]:
        return [each for each in self.damage if each.remedy in remedies]

    def kind_of(self, path: str) -> str:
        """`file`, `directory` or `missing`, for a path that was listed."""
        return self.listings[path]["kind"] if path in self.listings else "missing"

    def is_program(self, path: str) -> bool:
        return self.kind_of(path) == "file" and bool(self.listings[path].get("executable"))

    def entries_of(self, path: str) -> Mapping[str, Sequence[int]]:
        return self.listings[path]["entries"] if path in self.listings else {}

    def text_of(self, path: str) -> str:
        """Empty unless the file was asked for and could be read."""
        return (self.files[path]["text"] or "") if path in self.files else ""
