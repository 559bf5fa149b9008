"""Which packaged components a cluster has, and why one is off."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ....module_utils._base.paths import Layout
from ....module_utils._model.packaged import (
    KEY,
    LOCAL_STORAGE,
    METRICS_SERVER,
    NAMES,
    NETWORK_POLICY,
    SERVICELB,
    TRAEFIK,
    Packaged,
)
from ....module_utils._model.serialization import dump
from . import cluster as cluster_settings
from .model import Host, Request
from .survey_request import argument_value

STORAGE_PATH = "default-local-storage-path"
DISABLED = "the option disable names it"
CLOUD = "a cloud controller runs"
NO_PROXY = "disable-kube-proxy is set"
IPVS = "kube-proxy runs in IPVS mode"
NO_POLICY = "disable-network-policy is set"
NO_NETWORK = "the built-in pod network is off"
BY_ADDON = "an addon takes its place"

# Programs that do the same job, as the catalogue, a chart or a manifest's workload names them.
_RIVALS = {
    "metallb": SERVICELB,
    "local-storage": LOCAL_STORAGE,
    "local-path-provisioner": LOCAL_STORAGE,
    "traefik": TRAEFIK,
    "metrics-server": METRICS_SERVER,
}


def displaced_by(addon: Mapping[str, Any]) -> set[str]:
    """An ingress controller of another name shows only in the cluster, by its IngressClass."""
    if addon.get("from_catalogue"):
        names = [addon["name"]]
    elif "chart" in addon:
        names = [addon["chart"]["release"], addon["chart"]["chart"].rstrip("/").rpartition("/")[2].partition(":")[0]]
    else:
        kinds = ("Deployment", "DaemonSet")
        names = [item["metadata"]["name"] for item in addon["objects"] if item["kind"] in kinds]
    # A chart of that name need not be local-path-provisioner.
    return {_RIVALS[name] for name in names if name in _RIVALS and (name != LOCAL_STORAGE or addon["from_catalogue"])}


def uses_ipvs(host: Host) -> bool:
    return argument_value(host.settings["kube-proxy-arg"], "proxy-mode") == "ipvs"


def _storage_path(servers: Sequence[Host], recorded: str) -> str:
    """Servers may differ, and the path must not depend on which of them comes first."""
    named = [host.settings[STORAGE_PATH] for host in servers if host.settings[STORAGE_PATH]]
    candidates: list[str] = named or [Layout(host.settings["data-dir"]).storage for host in servers]
    return recorded if recorded in candidates else candidates[0]


def settle(
    request: Request, servers: Sequence[Host], cluster: Mapping[str, Any], recorded: Mapping[str, Any]
) -> dict[str, Any]:
    """What to add to the cluster's settings. Nothing for a cluster that has never had a packaged component."""
    first = next((host for host in servers if host.selected), None if recorded else servers[0])
    if first is None:
        return {}
    before, given = Packaged.of(recorded), first.settings.variables.packaged
    if given is None and KEY not in recorded and (recorded or cluster_settings.recovers(first)):
        return {}
    listed = list(given if given is not None else before.given if recorded else NAMES)
    # The first reason for each is the one to show.
    reasons = dict(reversed(list(_reasons(request, cluster, before))))
    off = {name: reasons[name] for name in listed if name in reasons}
    return {KEY: dump(Packaged(listed, off, _storage_path(servers, before.storage_path)))}


def _reasons(request: Request, cluster: Mapping[str, Any], before: Packaged) -> Iterator[tuple[str, str]]:
    yield from ((name, DISABLED) for host in request.hosts if host.is_server for name in host.settings["disable"])
    if any(host.settings["disable-network-policy"] for host in request.hosts if host.is_server):
        yield NETWORK_POLICY, NO_POLICY
    if cluster["network"]["backend"] == "none":
        yield NETWORK_POLICY, NO_NETWORK
    if "cloud-provider" in cluster:
        yield SERVICELB, CLOUD
    if cluster["disable-kube-proxy"]:
        yield SERVICELB, NO_PROXY
    # A host outside this run may be the one that uses it.
    unseen = request.inventory - {host.name for host in request.hosts if host.selected and host.survey}
    if any(map(uses_ipvs, request.hosts)) or (unseen and before.off.get(SERVICELB) == IPVS):
        yield SERVICELB, IPVS
    yield from ((name, BY_ADDON) for addon in request.addons.listed for name in displaced_by(addon))
    if not request.addons.complete:
        yield from ((name, reason) for name, reason in before.off.items() if reason == BY_ADDON)
