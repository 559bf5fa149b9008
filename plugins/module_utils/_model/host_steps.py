"""The steps that prepare a host, and that look after its programs and images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional

from .._base.paths import CONTAINERD_SOCKET
from .component import File
from .component_steps import RestartComponents
from .downloads import BundledImage, Download
from .record import NodeRecord
from .serialization import optional
from .spec import BundleSpec, Spec, StampedSpec


@dataclass(frozen=True)
class Target:
    host: str
    address: str
    port: int


@dataclass(frozen=True)
class CheckPorts(Spec):
    function = "_steps.ports.check"
    takes_host_lock = False

    targets: Sequence[Target]


@dataclass(frozen=True)
class EnableMemoryCgroup(Spec):
    function = "_host.boot_line.fix"

    path: str
    timeout: int


@dataclass(frozen=True)
class ConfirmMemoryCgroup(Spec):
    function = "_host.boot_line.confirm"

    path: str


@dataclass(frozen=True)
class Firewall:
    """Ports are like `6443/tcp` or `80-89/udp`."""

    kind: str
    ports: Sequence[str]
    interfaces: Sequence[str]
    # The operator's own ports, and where they are opened.
    extra_ports: Sequence[str]
    extra_interfaces: Sequence[str]
    # The ranges that may call the host, and those that it forwards for.
    sources: Sequence[str]
    pods: Sequence[str]
    host_routes: bool
    # Notes which of the operator's ports Slipway opened, so that it closes no others.
    opened_file: str


@dataclass(frozen=True)
class InnerPorts:
    """The ports that only the cluster's nodes may call. Stored in `Layout.inner_ports`."""

    kind: str
    ports: Sequence[str]
    interfaces: Sequence[str]
    # They must reach each other before they are Nodes.
    servers: Sequence[str]
    # The servers that share the floating address with this one.
    vrrp: Sequence[str] = optional(list)


@dataclass(frozen=True)
class SelinuxLabels:
    """The directories to label besides Slipway's own."""

    runtime: str
    cni_bin: str
    kubelet_dir: str = optional(str)


@dataclass(frozen=True)
class Provision(StampedSpec, BundleSpec):
    function = "_steps.provision.provision"
    stamp = "provision"
    not_stamped = ("node_tool", "delivered", "reserve_cni")

    record: NodeRecord
    # Keys of the table in _host/packages.py.
    packages: Sequence[str]
    downloads: Sequence[Download]
    # Whether any download needs the host's trust store.
    https: bool
    env: Mapping[str, str]
    files: Sequence[File]
    links: Mapping[str, str]
    directories: Sequence[str]
    log: str
    modules: Sequence[str]
    sysctls: Mapping[str, str]
    network_manager: bool
    firewall: Optional[Firewall]
    selinux: Optional[SelinuxLabels]
    node_tool_digest: str
    # node.pyz, in base64.
    node_tool: str
    ca_certificates: Sequence[str] = optional(tuple)
    # Whether another CNI configuration would serve pods until slipway-sync has written ours.
    reserve_cni: bool = optional(bool)
    # Scripts for root's PATH, by name, and crictl, which a host can do without.
    tools: Mapping[str, str] = optional(dict)
    crictl: Optional[Download] = optional(lambda: None)
    bundle: str = optional(str)
    delivered: Mapping[str, str] = optional(dict)


@dataclass(frozen=True)
class ImportImages(StampedSpec, BundleSpec):
    function = "_steps.images.load"
    stamp = "images"
    not_stamped = ("delivered",)

    data_dir: str
    ctr: str
    snapshotter: str
    # The size and time of each archive in `<data-dir>/agent/images`, so that a replaced one is imported again.
    archives: Mapping[str, Sequence[int]]
    extra_registries: Sequence[str]
    bundled_images: Sequence[BundledImage] = optional(list)
    ctr_address: str = optional(lambda: CONTAINERD_SOCKET)
    bundle: str = optional(str)
    delivered: Mapping[str, str] = optional(dict)


@dataclass(frozen=True)
class PullImages(StampedSpec):
    function = "_steps.pull.pull"
    stamp = "pull"
    not_stamped = ("runtime",)

    data_dir: str
    socket: str
    images: Sequence[str]
    # Empty for a runtime that the operator runs.
    ctr: str
    # Tried if a pull fails, as containerd's new settings may be what it needs.
    runtime: RestartComponents
    ctr_address: str = optional(lambda: CONTAINERD_SOCKET)


@dataclass(frozen=True)
class TryPrograms(Spec):
    function = "_steps.programs.try_out"

    programs: Sequence[str]


@dataclass(frozen=True)
class TidyPrograms(Spec):
    function = "_steps.programs.tidy"

    data_dir: str
    # The staged CNI plugins, and where each goes.
    copies: Mapping[str, str]
    versions: Mapping[str, str]
    before: Mapping[str, str]


@dataclass(frozen=True)
class ApplyPatches(BundleSpec):
    function = "_steps.patching.apply"
    takes_host_lock = False

    # Each with a document as `base`, and its `patches`.
    jobs: Mapping[str, Mapping[str, Any]]
    # Where kubectl may be, and where to get one if it is not.
    installed: Sequence[str]
    download: Download
    env: Mapping[str, str]
    ca_certificates: Sequence[str] = ()
    bundle: str = ""
    delivered: Mapping[str, str] = optional(dict)
