"""What a host asks for that its versions no longer have, and versions that are newer than the tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from ....module_utils._base.version_numbers import series
from ..._formats import version_table
from ..state import versions
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_key

_PACKAGES: dict[
    str, tuple[str, version_table.Series, Callable[[str], version_table.Kubernetes | version_table.Etcd]]
] = {
    "kubernetes": ("Kubernetes", max(version_table.KUBERNETES), version_table.kubernetes),
    "etcd": ("etcd", max(version_table.ETCD), version_table.etcd),
}


def _dotted(minor: version_table.Series) -> str:
    return ".".join(map(str, minor))


def faults(node: Node, situation: Situation) -> Findings:
    for package, (name, __, row) in _PACKAGES.items():
        version = node.versions[package]
        if package not in versions.packages(node):
            continue
        found: version_table.Kubernetes | version_table.Etcd = row(version)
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
    kubelet, needed = version_table.NEXT_RUNTIME
    if series(own["kubernetes"]) >= kubelet and () < series(own.get("containerd", "")) < needed:
        yield (
            f"From {_dotted(kubelet)}, Kubernetes is announced to need containerd {_dotted(needed)} or later, and this "
            f"host has {own['containerd']}. Set one in slipway_versions."
        )
    if version_table.kubernetes(own["kubernetes"]).on_cgroup_v1 and not node.host.survey.cgroup_v2:
        yield (
            f"Kubernetes {own['kubernetes']} runs on cgroup v1 only because Slipway tells it to, and a later version "
            "will not. Boot the host with systemd.unified_cgroup_hierarchy=1."
        )
