"""What a host asks for that its versions no longer have, and versions that are newer than the tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from ...module_utils._generations import series
from . import differences, versions
from .looks import argument_key
from .model import Findings
from .node import Node
from .situation import Situation

_PACKAGES: dict[str, tuple[str, differences.Series, Callable[[str], differences.Kubernetes | differences.Etcd]]] = {
    "kubernetes": ("Kubernetes", max(differences.KUBERNETES), differences.kubernetes),
    "etcd": ("etcd", max(differences.ETCD), differences.etcd),
}


def _dotted(minor: differences.Series) -> str:
    return ".".join(map(str, minor))


def faults(node: Node, situation: Situation) -> Findings:
    for package, (name, __, row) in _PACKAGES.items():
        version = node.versions[package]
        if package not in versions.packages(node):
            continue
        found: differences.Kubernetes | differences.Etcd = row(version)
        for option, refused in found.refused.items():
            for key in dict.fromkeys(map(argument_key, node[option])):
                for pattern, remedy in refused.items():
                    if fnmatchcase(key, pattern):
                        yield option, f"{option} {key} cannot be used with {name} {version}.", remedy


def warnings(node: Node) -> Iterator[str]:
    own = {package: node.versions[package] for package in versions.packages(node)}
    for package, (name, newest, __) in _PACKAGES.items():
        if series(own.get(package, "")) > newest:
            yield (
                f"{name} {own[package]} is newer than any that this Slipway knows, and is set up like "
                f"{_dotted(newest)}. Update Slipway, or look for removed arguments in the release notes."
            )
    kubelet, needed = differences.NEXT_RUNTIME
    if series(own["kubernetes"]) >= kubelet and () < series(own.get("containerd", "")) < needed:
        yield (
            f"From {_dotted(kubelet)}, Kubernetes is announced to need containerd {_dotted(needed)} or later, and this "
            f"host has {own['containerd']}. Set one in slipway_versions."
        )
    if differences.kubernetes(own["kubernetes"]).on_cgroup_v1 and not node.host.survey["cgroup_v2"]:
        yield (
            f"Kubernetes {own['kubernetes']} runs on cgroup v1 only because Slipway tells it to, and a later version "
            "will not. Boot the host with systemd.unified_cgroup_hierarchy=1."
        )
