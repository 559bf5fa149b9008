"""The cluster's record: the ConfigMap that holds its settings and its list of servers."""

from __future__ import annotations

import contextlib
import json

from .._base import paths
from .._base.errors import SlipwayError
from .._kube.api import Api
from .._model.cluster import ClusterView


class UnreadableRecord(SlipwayError):
    """The API answered, so another server or another try would not help."""


def cluster_record(api: Api) -> ClusterView:
    """Without the nodes."""
    data = (api.get(paths.CLUSTER_RECORD) or {}).get("data", {})
    with contextlib.suppress(ValueError):
        if int(data.get("format", paths.FORMAT)) > paths.FORMAT:
            raise UnreadableRecord(
                f"The cluster was recorded by a later Slipway (format {data['format']}). Update Slipway."
            )
        settings, servers = (json.loads(data.get(key, "{}")) for key in ("settings", "members"))
        if isinstance(settings, dict) and isinstance(servers, dict):
            return ClusterView(answered=True, settings=settings, servers=servers)
    raise UnreadableRecord(
        f"The ConfigMap kube-system/{paths.CLUSTER_MAP} has been edited: its `format` must be a number, "
        "and `settings` and `members` JSON objects. Undo the edit."
    )
