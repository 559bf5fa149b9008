"""A node's share of servicelb and local-storage. It reads what is asked of it, and answers on its own Node."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._base.errors import SlipwayError, describe
from .._base.journal import say
from .._base.paths import Layout
from .._host import addresses, listeners, volume_directories
from .._kube import json_annotations
from .._kube.api import Api
from .._kube.follower import Follower
from .._model import packaged
from .._model.packaged import Packaged, PortReport, VolumeRecord, port_name
from .._model.serialization import dump, load

PORT_SECONDS = 2
# A listener that restarts must find its port as it left it.
HOLD_SECONDS = 6
SSH_SECONDS = 60
VOLUME_SECONDS = 10
LONGEST_ANSWER = 300
IPVS_DEVICE = "/sys/class/net/kube-ipvs0"
_ANNOTATIONS = (packaged.PORTS, packaged.TO_MAKE, packaged.MADE, packaged.TO_REMOVE, packaged.REMOVED)


class OwnNode(NamedTuple):
    internal: tuple[str, ...]
    external: tuple[str, ...]
    annotations: Mapping[str, Mapping[str, Any]]


def own_node(node: Mapping[str, Any]) -> OwnNode:
    listed = (node.get("status") or {}).get("addresses") or ()
    return OwnNode(
        tuple(entry["address"] for entry in listed if entry["type"] == "InternalIP"),
        tuple(entry["address"] for entry in listed if entry["type"] == "ExternalIP"),
        {name: json_annotations.read(node, name) for name in _ANNOTATIONS},
    )


def balanced_ports(service: Mapping[str, Any]) -> list[str] | None:
    wanted = service["spec"]
    if wanted.get("type") != "LoadBalancer" or wanted.get("loadBalancerClass"):
        return None
    return [port_name(port["port"], port.get("protocol")) for port in wanted.get("ports") or ()]


def host_ports(pod: Mapping[str, Any]) -> list[str] | None:
    if (pod.get("status") or {}).get("phase") in ("Succeeded", "Failed"):
        return None
    containers = (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])
    ports = (port for container in containers for port in container.get("ports") or ())
    return [
        port_name(port["hostPort"], port.get("protocol"))
        for port in ports
        if port.get("hostPort") and not port.get("hostIP", "").startswith(("127.", "::1"))
    ] or None


class PortCheck:
    def __init__(self, services: Follower, pods: Follower) -> None:
        self._services, self._pods = services, pods
        self._last_heard: dict[str, float] = {}
        self._ssh: set[str] = set()
        self._ssh_due = 0.0

    def report(self, node: OwnNode) -> Mapping[str, Any] | None:
        if self._services.objects is None or self._pods.objects is None:
            return None
        asked = {port for ports in self._services.objects.values() for port in ports}
        if not asked:
            return {}
        now = time.monotonic()
        if now >= self._ssh_due:
            self._ssh, self._ssh_due = listeners.ssh_ports(), now + SSH_SECONDS
        recent = {port: when for port, when in self._last_heard.items() if now - when < HOLD_SECONDS}
        self._last_heard = {**recent, **dict.fromkeys(listeners.ports((*node.internal, *node.external)), now)}
        holders = {
            **dict.fromkeys(self._last_heard, "a program on the host"),
            # Every node can read this report, so it names no pod.
            **{port: "a pod's hostPort" for ports in self._pods.objects.values() for port in ports},
            **dict.fromkeys(self._ssh, "SSH"),
            **dict.fromkeys(asked if os.path.exists(IPVS_DEVICE) else (), "kube-proxy in IPVS mode"),
        }
        local = [entry.address for entry in addresses.addresses() if entry.address in node.external]
        return dict(dump(PortReport({port: holders.get(port, "") for port in asked}, local)))


def carry_out(orders: Mapping[str, Any], answered: Mapping[str, Any], work: Callable[[VolumeRecord], None]) -> Any:
    """For each order, what went wrong, or an empty text."""
    answers = {}
    for uid, order in orders.items():
        try:
            if answered.get(uid) != "":
                work(load(VolumeRecord, order))
            answers[uid] = ""
        except (SlipwayError, OSError) as error:
            answers[uid] = describe(error)[:LONGEST_ANSWER]
    return answers


class Reporters:
    """One thread for each annotation, so that removing a large volume holds up nothing else."""

    def __init__(self, api: Mapping[str, Any], node_name: str, data_dir: str) -> None:
        self._api, self._name, self._layout = api, node_name, Layout(data_dir)
        self._running = Packaged()
        self._stop = threading.Event()

    def keep(self, wanted: Packaged) -> None:
        if wanted == self._running:
            return
        self._stop.set()
        self._running, self._stop = wanted, threading.Event()
        wakes = {name: threading.Event() for name in (packaged.PORTS, packaged.MADE, packaged.REMOVED)}

        def wake_all() -> None:
            for wake in wakes.values():
                wake.set()

        def follow(path: str, summarise: Callable[[Mapping[str, Any]], Any], notify: Callable[[], None]) -> Follower:
            return Follower(self._api, path, summarise, notify).start(self._stop)

        def start(name: str, report: Callable[[OwnNode], Any], interval: float) -> None:
            arguments = (node, name, report, wakes[name], interval, self._stop)
            threading.Thread(target=self._keep_reporting, args=arguments, daemon=True).start()

        if not (wanted.is_on(packaged.SERVICELB) or wanted.is_on(packaged.LOCAL_STORAGE)):
            return
        node = follow(f"/api/v1/nodes?fieldSelector=metadata.name%3D{self._name}", own_node, wake_all)
        if wanted.is_on(packaged.SERVICELB):
            wake = wakes[packaged.PORTS].set
            services = follow("/api/v1/services?fieldSelector=spec.type%3DLoadBalancer", balanced_ports, wake)
            pods = follow(f"/api/v1/pods?fieldSelector=spec.nodeName%3D{self._name}", host_ports, wake)
            start(packaged.PORTS, PortCheck(services, pods).report, PORT_SECONDS)
        if wanted.is_on(packaged.LOCAL_STORAGE):
            start(packaged.MADE, self._make, VOLUME_SECONDS)
            start(packaged.REMOVED, self._remove, VOLUME_SECONDS)

    def _make(self, node: OwnNode) -> Any:
        root = self._running.storage_path
        orders, answered = node.annotations[packaged.TO_MAKE], node.annotations[packaged.MADE]
        return carry_out(orders, answered, lambda volume: volume_directories.make(self._layout, root, volume))

    def _remove(self, node: OwnNode) -> Any:
        orders, answered = node.annotations[packaged.TO_REMOVE], node.annotations[packaged.REMOVED]
        return carry_out(orders, answered, lambda volume: volume_directories.remove(self._layout, volume))

    def _keep_reporting(
        self,
        own: Follower,
        annotation: str,
        report: Callable[[OwnNode], Any],
        wake: threading.Event,
        interval: float,
        stop: threading.Event,
    ) -> None:
        api, said = Api(self._api["url"], self._api["ca_file"], self._api["cert_file"], self._api.get("key_file")), ""
        while not stop.is_set():
            wake.clear()
            # Orders that were read before the API went away may have been withdrawn since.
            node = None if own.problem else (own.objects or {}).get(self._name)
            try:
                value = report(node) if node else None
                if node and value is not None and value != node.annotations[annotation]:
                    json_annotations.write_on_node(api, self._name, {annotation: value})
                said = ""
            except Exception as error:  # A thread that died would leave its last report standing.
                if describe(error) != said:
                    say(f"Cannot keep {annotation} up to date: {(said := describe(error))}")
            wake.wait(interval)
        api.close()
