"""The list of CNI plugins that makes a pod's network."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from .._base import paths
from .._model.host_settings import BRIDGE
from .sync_peers import Network

BANDWIDTH_PLUGIN = "/opt/cni/bin/bandwidth"


def conflist(pod_ranges: Sequence[Network], mtu: int, bandwidth: bool) -> str:
    ranges = [[{"subnet": str(pod_range)}] for pod_range in pod_ranges]
    plugins: list[dict[str, Any]] = [
        {
            "type": "bridge",
            "bridge": BRIDGE,
            "isDefaultGateway": True,
            # A node that registers anew may get another range than the one still on the bridge.
            "forceAddress": True,
            "hairpinMode": True,
            "ipMasq": False,
            "mtu": mtu,
            "ipam": {"type": "host-local", "dataDir": paths.IPAM, "ranges": ranges},
        },
        {"type": "portmap", "capabilities": {"portMappings": True}},
    ]
    if bandwidth:
        plugins.append({"type": "bandwidth", "capabilities": {"bandwidth": True}})
    return json.dumps({"cniVersion": "1.0.0", "name": "slipway", "plugins": plugins}, indent=2) + "\n"


def text(network: Mapping[str, Any], pod_ranges: Sequence[Network], mtu: int, last: Mapping[str, Any] | None) -> str:
    """Ours, or that of `flannel-cni-conf`. `last` is a plugin to run after the others."""
    listed: str = network.get("cni_conf") or conflist(pod_ranges, mtu, os.path.exists(BANDWIDTH_PLUGIN))
    if last is None:
        return listed
    document = json.loads(listed)
    return json.dumps({**document, "plugins": [*document.get("plugins", ()), last]}, indent=2) + "\n"


def bridge(network: Mapping[str, Any]) -> str:
    plugins = json.loads(network.get("cni_conf") or "{}").get("plugins", ())
    names = [str(plugin.get("bridge")) for plugin in plugins if isinstance(plugin, dict) and "bridge" in plugin]
    return next((name for name in names if re.fullmatch(r"[\w.-]{1,15}", name, re.ASCII)), BRIDGE)
