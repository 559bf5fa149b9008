"""Three sets of versions: what a host has recorded, what each component runs, and what is wanted (`Node.versions`)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ....module_utils._base.version_numbers import series
from .model import Host
from .node import Node
from .situation import Situation

API_SERVER = "kube-apiserver"
CONTROL_PLANE = {
    "etcd": ("etcd",),
    API_SERVER: ("kubernetes",),
    "kube-controller-manager": ("kubernetes",),
    "kube-scheduler": ("kubernetes",),
}
ON_EVERY_NODE = {"containerd": ("containerd", "runc"), "kubelet": ("kubernetes",), "kube-proxy": ("kubernetes",)}
# Any other package is a plain tool, which changes as soon as it is asked to.
UPGRADED = ("kubernetes", "etcd", "containerd", "runc", "cni")


@dataclass(frozen=True)
class Move:
    component: str
    package: str
    old: str
    new: str

    @property
    def is_minor(self) -> bool:
        return series(self.old) != series(self.new)

    def __str__(self) -> str:
        return f"take {self.component if self.package == 'kubernetes' else self.package} from {self.old} to {self.new}"


def variable(package: str) -> str:
    return "slipway_version" if package == "kubernetes" else "slipway_versions"


def packages(node: Node) -> list[str]:
    """Those of UPGRADED that the node has."""
    unused = [*(() if node.runs_etcd else ("etcd",)), *(("containerd", "runc") if node.external_runtime else ())]
    unused += ["cni"] * node.host.adopted
    return [package for package in UPGRADED if package not in unused]


def on_host(host: Host, component: str, package: str) -> str:
    """What a component of a host that has joined runs."""
    return host.state(component).versions.get(package) or host.record.versions[package]


def on_servers(situation: Situation, component: str) -> dict[str, str]:
    """By host, the version of etcd or the API server on each server that has joined."""
    [package] = CONTROL_PLANE[component]
    joined = [node.host for node in situation.membership.members if node.host.settled]
    found = {host.name: on_host(host, component, package) for host in joined}
    return {**found, **{host.name: situation.cluster["versions"][package] for host in situation.unknown_servers}}


def recorded(node: Node, situation: Situation) -> dict[str, str]:
    """The versions of the node's last finished install or upgrade.

    A host that joins while a minor step is under way starts where the slowest server is, and moves with the others.
    """
    if node.host.settled:
        return {**node.versions, **{package: node.host.record.versions[package] for package in packages(node)}}
    found = dict(node.versions)
    for component, package in (("etcd", "etcd"), (API_SERVER, "kubernetes")):
        oldest = min(on_servers(situation, component).values(), key=series, default=found[package])
        if package in packages(node) and series(oldest) < series(found[package]):
            found[package] = oldest
    return found


def running(node: Node, situation: Situation, component: str) -> dict[str, str]:
    """The versions from which the component's present files were made."""
    found = recorded(node, situation)
    if node.host.settled:
        # The pause image in containerd's configuration goes with the kubelet.
        for name in ("kubelet", component):
            found.update({key: value for key, value in node.host.state(name).versions.items() if key in UPGRADED})
    return found


def moves(node: Node, situation: Situation, stage: Mapping[str, tuple[str, ...]]) -> list[Move]:
    """`stage` is CONTROL_PLANE or ON_EVERY_NODE."""
    if stage is CONTROL_PLANE and not node.host.is_server:
        return []
    return [
        Move(component, package, old, node.versions[package])
        for component, own in stage.items()
        for package in own
        if package in packages(node)
        and not node.host.disables(component)
        and not (component == "kube-proxy" and situation.cluster["disable-kube-proxy"])
        and (old := running(node, situation, component)[package]) != node.versions[package]
    ]


def unfinished(node: Node, situation: Situation) -> bool:
    return recorded(node, situation) != node.versions or any(
        moves(node, situation, stage) for stage in (CONTROL_PLANE, ON_EVERY_NODE)
    )


def afterwards(situation: Situation) -> Situation:
    """With the cluster's versions as they are once this run has ended: those that every server then has."""
    versions = dict(situation.cluster["versions"])
    servers = [node for node in situation.nodes if node.host.is_server]
    if situation.unknown_servers or not any(node in situation.selected for node in servers):
        return situation
    for package in UPGRADED:
        found = {node.versions[package] for node in situation.servers}
        if len(found) == 1:
            versions[package] = found.pop()
    if versions == situation.cluster["versions"]:
        return situation
    return replace(situation, cluster={**situation.cluster, "versions": versions})


def by_component(host: Host, expected: Collection[str]) -> dict[str, str]:
    """For the status report."""
    found = {
        component if package == "kubernetes" else package: on_host(host, component, package)
        for component, own in {**CONTROL_PLANE, **ON_EVERY_NODE}.items()
        for package in own
        if component in expected
    }
    return found if host.adopted else {**found, "cni": host.record.versions["cni"]}
