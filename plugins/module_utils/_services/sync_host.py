"""What slipway-sync keeps in place on its host beside the pod network: kernel settings, hostPorts and open ports."""

from __future__ import annotations

import os
from collections.abc import Mapping

from .._base import files, paths
from .._base.journal import say
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._host import firewall_nodes, kernel
from . import sync_peers
from .host_ports import HostPorts


class Host:
    def __init__(self, data_dir: str) -> None:
        self._layout = Layout(data_dir)
        self._host_ports = HostPorts(files.read_whole_json(self._layout.record, {}).get("cni_bin") or paths.CNI_BIN)

    def repair(self, __: None) -> list[str]:
        """Undoes what `sysctl --system` and the reload of a firewall do."""
        outcome = Outcome()
        wanted = kernel.settings_in(paths.SYSCTL_FILE)
        present = {name: value for name, value in wanted.items() if os.path.exists(kernel.setting_path(name))}
        kernel.apply(present, outcome, check_mode=False)
        for change in (*outcome.changes, *self._host_ports.repair()):
            say(f"Host: {change}")
        return []

    def callers(self, nodes: Mapping[str, sync_peers.Node] | None) -> tuple[bytes, list[str]] | None:
        """All that `open_ports` depends on."""
        settings = files.read_bytes(self._layout.inner_ports)
        if nodes is None or not settings:
            return None
        return settings, sorted(address for node in nodes.values() for address in (*node.internal, *node.external))

    def open_ports(self, callers: tuple[bytes, list[str]] | None) -> list[str]:
        for change in firewall_nodes.open_to(self._layout, callers[1]) if callers else ():
            say(f"Firewall: {change}")
        return []
