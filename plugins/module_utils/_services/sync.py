"""slipway-sync: keeps one node's balancer, pod network and kube-proxy in line with the cluster."""

from __future__ import annotations

import ipaddress
import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from .._base import files, process, urls
from .._base.errors import SlipwayError
from .._base.journal import say
from .._base.paths import CLUSTER_KEY, CLUSTER_MAP, CLUSTER_WATCH, POINTER, Layout
from .._kube.follower import Follower
from .._model.packaged import NETWORK_POLICY, Packaged
from . import (
    balancer,
    metrics,
    pod_network,
    sync_host,
    sync_network,
    sync_packaged,
    sync_peers,
    sync_settings,
    wireguard,
)

ENDPOINTS_PATH = (
    "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices"
    "?labelSelector=kubernetes.io%2Fservice-name%3Dkubernetes"
)
NODES_PATH = "/api/v1/nodes"
KUBE_PROXY_UNIT = "slipway-kube-proxy"
UNIT_NOT_INSTALLED = 5

REPAIR_SECONDS = 30
# ufw and firewalld keep their rules themselves, and are costly to ask.
FIREWALL_SECONDS = 900
# Cheap, and it catches a haproxy that read the list just before the list changed.
BALANCER_SECONDS = 5
RETRY_SECONDS = 2
MOST_PROBLEMS_SHOWN = 10


def log(line: str) -> None:
    say(" ".join(line.split()))


def load_settings(path: str) -> dict[str, Any]:
    settings = sync_settings.load(path, "node_name", "api", "status_file", "kube_proxy_off_file")
    sync_settings.require(settings["api"], f"api in {path}", "url", "ca_file", "cert_file")
    if settings.get("network") is None:
        return settings
    sync_settings.require(settings, path, "node_ip", "cluster_cidr")
    backend = sync_settings.require(settings["network"], f"network in {path}", "backend", "interface")["backend"]
    if backend not in pod_network.BACKENDS:
        raise SlipwayError(f"{path}: the backend is {backend!r}, expected {' or '.join(pod_network.BACKENDS)}.")
    try:
        settings["node_ip"] = str(ipaddress.ip_address(settings["node_ip"]))
        ipaddress.IPv4Network(settings["cluster_cidr"], strict=False)
    except ValueError as error:
        raise SlipwayError(f"{path}: node_ip must be one address and cluster_cidr one IPv4 range: {error}") from None
    if backend == "host-gw" and ":" in settings["node_ip"]:
        raise SlipwayError(f"{path}: host-gw needs an IPv4 node_ip. Use the vxlan backend.")
    if "ipv6" in settings:
        ipv6 = sync_settings.require(settings["ipv6"], f"ipv6 in {path}", "node_ip", "cluster_cidr", "masquerade")
        try:
            ipaddress.IPv6Address(ipv6["node_ip"])
            ipaddress.IPv6Network(ipv6["cluster_cidr"], strict=False)
        except ValueError as error:
            raise SlipwayError(f"{path}: ipv6 must have one IPv6 address and one IPv6 range: {error}") from None
    return settings


def endpoint_addresses(endpoint_slice: Mapping[str, Any]) -> list[str]:
    ports = [entry["port"] for entry in endpoint_slice.get("ports") or [] if entry.get("port")]
    addresses = [address for endpoint in endpoint_slice.get("endpoints") or [] for address in endpoint["addresses"]]
    return sorted(urls.join(address, port) for address in addresses for port in ports[:1])


def _decode(text: str, key: str, kind: type) -> Any:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, kind):
        shape = "list" if kind is list else "object"
        raise SlipwayError(f"`{key}` in the ConfigMap {CLUSTER_MAP} is not a JSON {shape}. {sync_settings.REMEDY}")
    return value


def _enforces(cluster: Mapping[str, str]) -> bool | None:
    """None while the cluster's settings cannot be read. Another duty says why."""
    try:
        return Packaged.of(_decode(cluster.get("settings", ""), "settings", dict)).is_on(NETWORK_POLICY)
    except SlipwayError:
        return None


class Duty:
    """Work that is done when its input changes, again at an interval, and soon after a failure."""

    def __init__(self, work: Callable[[Any], list[str]], interval: float) -> None:
        self.problems: list[str] = []
        self.due = 0.0
        self._work = work
        self._interval = interval
        self._given: Any = None

    def attend(self, given: Any, now: float) -> None:
        if given == self._given and now < self.due:
            return
        self._given = given
        try:
            self.problems, self.due = self._work(given), now + self._interval
        except (SlipwayError, OSError) as error:
            self.problems, self.due = [str(error)], now + RETRY_SECONDS


class Service:
    """The followers only read. Every change to the host is made by `step`, in one thread."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self.wake = threading.Event()
        self.followers: dict[str, Follower] = {}
        self._follow(CLUSTER_WATCH, lambda config_map: config_map.get("data") or {})
        if settings.get("balancer"):
            self._follow(ENDPOINTS_PATH, endpoint_addresses)
        if settings.get("network") or settings.get("firewall"):
            self._follow(NODES_PATH, sync_peers.summarise)
        self._balancer = Duty(self._keep_balancer, BALANCER_SECONDS)
        self._proxy = Duty(self._keep_kube_proxy, REPAIR_SECONDS)
        data_dir = (files.read_text(POINTER) or "").strip()
        self._layout = Layout(data_dir)
        self._pods = sync_network.Network(settings, self._layout)
        self._network = Duty(self._pods.keep, REPAIR_SECONDS)
        self._host = sync_host.Host(data_dir)
        self._reporters = sync_packaged.Reporters(settings["api"], settings["node_name"], data_dir)
        self._packaged = Duty(self._keep_reporters, REPAIR_SECONDS)
        self._repair = Duty(self._host.repair, REPAIR_SECONDS)
        self._firewall = Duty(self._host.open_ports, FIREWALL_SECONDS)
        self._duties = (self._balancer, self._network, self._proxy, self._repair, self._firewall, self._packaged)
        self._servers: list[str] = []
        self._kube_proxy: bool | None = None
        self._owed_to_proxy: list[str] = []
        self._logged: list[str] = []

    def _follow(self, path: str, summarise: Callable[[Mapping[str, Any]], Any]) -> None:
        self.followers[path] = Follower(self.settings["api"], path, summarise, self.wake.set)

    def run(self, stop: threading.Event) -> None:
        self._report(listed=False)
        address = self.settings["node_ip"] if self.settings.get("expose_metrics") else "127.0.0.1"
        threading.Thread(target=metrics.serve, args=(address, self._metrics), daemon=True).start()
        for follower in self.followers.values():
            follower.start(stop)
        while not stop.is_set():
            self.wake.clear()
            self.step(time.monotonic())
            due = min(duty.due for duty in self._duties)
            self.wake.wait(max(due - time.monotonic(), 0.1))

    def _metrics(self) -> str:
        live = {"slipway_sync_problem": bool(self._logged), "slipway_network_policy_stale": self._pods.policy_is_stale}
        return metrics.page(self._layout, live)

    def step(self, now: float) -> None:
        seen = {path: follower.objects for path, follower in self.followers.items()}
        cluster = (seen[CLUSTER_WATCH] or {}).get(CLUSTER_KEY, {})
        self._balancer.attend((cluster.get("servers"), seen.get(ENDPOINTS_PATH)), now)
        self._network.attend(sync_network.Given(seen.get(NODES_PATH), _enforces(cluster), wireguard.index()), now)
        self._proxy.attend(cluster.get("settings"), now)
        self._packaged.attend(cluster.get("settings"), now)
        self._repair.attend(None, now)
        self._firewall.attend(self._host.callers(seen.get(NODES_PATH)), now)
        self._report(listed=None not in seen.values())

    def _keep_balancer(self, given: tuple[str | None, dict[str, list[str]] | None]) -> list[str]:
        if not self.settings.get("balancer"):
            return []
        text, slices = given
        haproxy = balancer.load_settings(self.settings["balancer"])
        known, problems = [], []
        try:
            known = balancer.normalise(_decode(text, "servers", list)) if text else []
        except SlipwayError as error:
            problems.append(str(error))
        wanted = balancer.normalise(known + [address for listed in (slices or {}).values() for address in listed])
        if not known or slices is None or not _any_answers(haproxy, wanted):
            wanted = sorted({*wanted, *balancer.stored_servers(haproxy)})
        if balancer.set_servers(haproxy, wanted):
            log(f"API servers: {', '.join(wanted)}")
        self._servers = wanted
        return problems

    def _keep_kube_proxy(self, text: str | None) -> list[str]:
        if text is None:
            return []
        disabled = _decode(text, "settings", dict).get("disable-kube-proxy", False)
        if not isinstance(disabled, bool):
            raise SlipwayError(f"disable-kube-proxy in the ConfigMap {CLUSTER_MAP} is neither true nor false.")
        off_file = self.settings["kube_proxy_off_file"]
        if disabled:
            if files.write(off_file, "", 0o644) or self._kube_proxy is not False:
                self._owed_to_proxy = ["stop"]
        elif files.remove(off_file):
            self._owed_to_proxy = ["start", "--no-block"]
        self._kube_proxy = not disabled
        # Keep the command pending until it succeeds: once the file is written, nothing else shows that it is needed.
        if self._owed_to_proxy:
            result = process.run(["systemctl", *self._owed_to_proxy, KUBE_PROXY_UNIT], check=False)
            if result.returncode not in (0, UNIT_NOT_INSTALLED):
                raise SlipwayError(f"Cannot {self._owed_to_proxy[0]} {KUBE_PROXY_UNIT}: {result.stderr.strip()}")
            log(f"kube-proxy: turned {'off' if disabled else 'on'}")
            self._owed_to_proxy = []
        return []

    def _keep_reporters(self, text: str | None) -> list[str]:
        if text is not None:
            self._reporters.keep(Packaged.of(_decode(text, "settings", dict)))
        return []

    def _report(self, listed: bool) -> None:
        found = [follower.problem for follower in self.followers.values()]
        found += [problem for duty in self._duties for problem in duty.problems]
        problems = list(dict.fromkeys(filter(None, found)))
        status = {
            "ready": listed and self._pods.in_place,
            "problem": " ".join(problems[:MOST_PROBLEMS_SHOWN]),
            "peers": self._pods.peers,
            "servers": self._servers,
            "kube_proxy": self._kube_proxy,
            "pid": os.getpid(),
        }
        try:
            files.write_json(self.settings["status_file"], status, 0o644)
        except OSError as error:
            problems.append(f"Cannot write {self.settings['status_file']}: {error.strerror}")
        for problem in problems:
            if problem not in self._logged:
                log(problem)
        if self._logged and not problems:
            log("No problem remains.")
        self._logged = problems


def _any_answers(haproxy: Mapping[str, Any], servers: list[str]) -> bool:
    """Until one is up, the old servers must stay: behind NAT, a node may reach only the address that it joined by."""
    status = balancer.backends(haproxy)
    return any(status.get(address) == "UP" for server in servers for address in balancer.resolve(server))


def main(settings_path: str) -> None:
    """Runs until it is killed, and undoes nothing then: pods keep their network across a restart."""
    Service(load_settings(settings_path)).run(threading.Event())
