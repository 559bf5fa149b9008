"""slipway-sync's work on the pod network: from the cluster's nodes to this host's devices, routes and CNI list."""

from __future__ import annotations

import contextlib
import ipaddress
import os
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.journal import say
from .._base.paths import Layout
from .._kube.api import Api
from .._model.host_settings import WIREGUARD, WIREGUARD_KEY
from . import cni_config, pod_network, sync_peers, sync_policy, wireguard


class Given(NamedTuple):
    # Each is None until the API has said.
    nodes: Mapping[str, sync_peers.Node] | None
    enforce_policy: bool | None
    # wireguard-go's device ends with its process.
    wireguard_index: str = ""


class Network:
    def __init__(self, settings: Mapping[str, Any], layout: Layout) -> None:
        self.in_place = False
        self.peers: list[str] = []
        self._settings, self._layout = settings, layout
        self._enforcer: sync_policy.Enforcer | None = None
        self._wireguard = wireguard.Device(layout.wireguard_key, (settings.get("network") or {}).get("port", 0))

    @property
    def policy_is_stale(self) -> bool:
        return bool(self._enforcer and self._enforcer.is_stale)

    def keep(self, given: Given) -> list[str]:
        network, name, nodes = self._settings.get("network"), self._settings["node_name"], given.nodes
        self._keep_enforcer(given.enforce_policy if network else False)
        if not network:
            if not self.in_place:
                _say(pod_network.remove())
                self.in_place = True
            return []
        self.in_place = False
        if nodes is None:
            return []
        if name not in nodes or not nodes[name].pod_cidr:
            return [f"Waiting for Node {name} to be registered and given a pod range."]
        external = bool(network.get("external"))
        ipv4, refused = self._family(self._settings, nodes.values(), external)
        ipv6 = None
        if "ipv6" in self._settings:
            # The tunnel runs over IPv4, so only host-gw sends anything to an external IPv6 address.
            direct = external and network["backend"] == "host-gw"
            ipv6, more = self._family(self._settings["ipv6"], sync_peers.in_ipv6(nodes.values()), direct)
            refused += more
        cni_bin = files.read_whole_json(self._layout.record, {}).get("cni_bin") or paths.CNI_BIN
        outcome = pod_network.converge(
            network,
            ipv4,
            ipv6,
            self._encryption(nodes) if network["backend"] == WIREGUARD else None,
            self._enforcer.plugin(cni_bin) if self._enforcer else None,
        )
        _say(outcome.changes)
        self.in_place, self.peers = True, outcome.routed
        return refused + outcome.problems

    def _keep_enforcer(self, wanted: bool | None) -> None:
        if wanted is None:
            # After a reboot the rules must not wait for the API.
            listed = files.read_text(paths.CNI_CONFIG) or ""
            wanted = paths.POLICY_PLUGIN in listed or os.path.exists(self._layout.policy_rules)
        if wanted and not self._enforcer:
            arguments = (self._settings["api"], self._settings["node_name"], self._layout)
            self._enforcer = sync_policy.Enforcer(*arguments, cni_config.bridge(self._settings["network"])).start()
        elif self._enforcer and not wanted:
            self._enforcer.stop()
            self._enforcer = None
        if not wanted and os.path.exists(self._layout.policy_rules):
            sync_policy.remove(self._layout)
            say("NetworkPolicy: no longer enforced")

    def _encryption(self, nodes: Mapping[str, sync_peers.Node]) -> pod_network.Encryption:
        name, access = self._settings["node_name"], self._settings["api"]
        own = wireguard.public_key(self._layout.wireguard_key)
        if nodes[name].wireguard_key != own:
            api = Api(access["url"], access["ca_file"], access["cert_file"], access.get("key_file"))
            with contextlib.closing(api):
                api.patch(f"/api/v1/nodes/{name}", {"metadata": {"annotations": {WIREGUARD_KEY: own}}})
        return pod_network.Encryption(self._wireguard, {node.name: node.wireguard_key for node in nodes.values()})

    def _family(
        self, settings: Mapping[str, Any], nodes: Collection[sync_peers.Node], external: bool
    ) -> tuple[pod_network.Family, list[str]]:
        name, node_ip = self._settings["node_name"], settings["node_ip"]
        cluster = ipaddress.ip_network(settings["cluster_cidr"], strict=False)
        given = next(node.pod_cidr for node in nodes if node.name == name)
        own_range = sync_peers.range_within(given, cluster)
        if own_range is None:
            fault = f"This node's range {given} is outside" if given else "This node has no range in"
            raise SlipwayError(
                f"{fault} cluster-cidr {cluster}. Delete Node {name} and restart its kubelet to get another."
            )
        peers, refused = sync_peers.choose(nodes, name, node_ip, own_range, cluster, external)
        return pod_network.Family(node_ip, cluster, own_range, peers, settings.get("masquerade", True)), refused


def _say(changes: list[str]) -> None:
    for change in changes:
        say(f"Pod network: {' '.join(change.split())}")
