"""The volumes of local-storage that stay behind on a host that leaves."""

from __future__ import annotations

from collections.abc import Collection

from ....module_utils._model.cluster import ClusterView
from ..state.model import Host


def stranded(name: str, nodes: Collection[str], host: Host | None, view: ClusterView) -> list[str]:
    """A warning, or none. The host's records serve while the API is down, and the API while the host is."""
    found = {volume.name: (volume.claim, volume.path) for volume in (host.survey.volumes if host else ())}
    found.update((volume.name, (volume.claim, volume.path)) for volume in view.volumes if volume.node in nodes)
    lines = [f"{claim or 'no claim'} in {path}" for claim, path in sorted(found.values())]
    heading = f"These volumes are on {name}. Their data is kept there, and their pods can run on no other node"
    return [f"{heading}: {'; '.join(lines)}."] if lines else []
