"""Warnings about the versions that a run installs. Those that a node already has are for `status` to tell."""

from __future__ import annotations

from collections.abc import Iterator

from ..._formats import releases, support
from ..state import cluster as cluster_settings
from ..state import versions
from ..state.node import Node
from ..state.situation import Situation


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    host = node.host
    had = host.record.versions if host.settled else {}
    new = {name: node.versions[name] for name in versions.packages(node) if node.versions[name] != had.get(name)}
    found = support.concerns(new, situation.request.now)
    if not node.external_runtime and new.keys() & {"kubernetes", "containerd"}:
        found += filter(None, [support.misfit(node.versions["kubernetes"], node.versions["containerd"])])
    if found:
        yield f"Of the versions that this run installs, {'; '.join(found)}. See docs/reference/versions.md."
    if situation.view or host.settled:
        return
    earlier = [
        f"{package} {held[0]}"
        for package, held in host.survey.mirror.items()
        if held and held[0] == node.versions[package] != releases.DEFAULTS[package]
    ]
    if earlier:
        yield f"slipway_mirror lacks some of today's default versions, so the cluster gets {', '.join(earlier)}."
    if cluster_settings.recovers(host) and not host.settings.variables.version:
        yield (
            f"slipway_version is not set, so these keys get Kubernetes {node.versions['kubernetes']}. If the external "
            "etcd holds a cluster, set the version that it had."
        )
