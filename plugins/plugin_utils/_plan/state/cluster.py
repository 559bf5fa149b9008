"""The settings that all nodes share. Servers in the limit set them; otherwise the cluster's record does."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._model.cluster import ADOPTED
from ....module_utils._model.host_settings import WIREGUARD
from ..._formats import releases, tokens
from ..._formats.faults import Fault
from ..._options.network import of_family
from ..._options.scalars import is_integer
from ..._options.table import OPTIONS
from . import defaults
from .model import Host

SHARED = tuple(
    option.name
    for option in OPTIONS
    if option.scope == "cluster" and option.status == "effect" and not option.secret
    # This one is recorded with the packaged components.
    if option.name != "default-local-storage-path"
)
FIXED = (
    "cluster-cidr",
    "service-cidr",
    "cluster-dns",
    "cluster-domain",
    "https-listen-port",
    "flannel-backend",
    "secrets-encryption-provider",
)
# A new cluster records these, and one that 0.2.0 built goes on without them.
OPEN_FIREWALL, PUBLIC_PROXY_HEALTH = NEW_DEFAULTS = ("open-firewall", "public-proxy-health")
VXLAN_PORT, WIREGUARD_PORT = 8472, 51820
# By flannel's names.
_BACKENDS = {"vxlan": "vxlan", "host-gw": "host-gw", "wireguard": WIREGUARD}
_NUMBERS = {"VNI": "vni", "Port": "port", "MTU": "mtu"}
_WIREGUARD_NUMBERS = {"ListenPort": "port", "MTU": "mtu"}


def wanted_versions(host: Host) -> dict[str, str]:
    return defaults.pinned(host.settings.variables)


def recovers(host: Host) -> bool:
    """With keys brought by hand and an external etcd, the cluster may be an old one whose record cannot be read yet."""
    return bool(host.survey.brought_ca and host.settings["datastore-endpoint"])


def _first_versions(host: Host) -> dict[str, str]:
    if recovers(host):
        return {**releases.EARLIER_DEFAULTS, **wanted_versions(host)}
    # A bootstrap that was cut off goes on with the versions that wrote its data.
    begun = host.record.versions if host.survey.wal else {}
    return {**defaults.for_host(host.settings, host.survey), **begun, **wanted_versions(host)}


def versions_of(host: Host, cluster: Mapping[str, Any]) -> dict[str, str]:
    recorded = host.record.versions if host.settled else {}
    return {**cluster["versions"], **recorded, **wanted_versions(host)}


def on_record(servers: Sequence[Host], live: Mapping[str, Any]) -> Mapping[str, Any]:
    """`servers` are those that could be read, and `live` is what the API has on record. Empty for a new cluster."""
    return live or next((host.record.cluster for host in servers if host.settled and host.record), {})


def settle(servers: Sequence[Host], live: Mapping[str, Any], faults: list[Fault]) -> dict[str, Any]:
    recorded = on_record(servers, live)
    selected = [host for host in servers if host.selected]
    if not selected and recorded:
        return dict(recorded)
    first = (selected or servers)[0]
    settings = _own(first, recorded, faults)
    for host in servers:
        if host is not first:
            _compare(host, first, _own(host, recorded, faults), settings, faults)
    for key in (*FIXED, "network") if recorded else ():
        # Unless it is set, it only follows service-cidr.
        if (
            key == "cluster-dns"
            and not first.settings.is_set(key)
            and recorded["service-cidr"] != settings["service-cidr"]
        ):
            continue
        if recorded[key] != settings[key] and (
            key != "network" or recorded["flannel-backend"] == settings["flannel-backend"]
        ):
            option = "flannel-conf" if key == "network" else key
            problem = f"{option} is {shown(recorded[key])} in this cluster, and cannot become {shown(settings[key])}."
            faults += [host.fault(option, problem, "Set it back, or build a new cluster.") for host in selected]
    return settings


def _own(host: Host, recorded: Mapping[str, Any], faults: list[Fault]) -> dict[str, Any]:
    settings = {key: host.settings[key] for key in SHARED}
    settings["disable"] = sorted(set(settings["disable"]) & {"coredns"})
    default = {"backend": settings["flannel-backend"], "vni": 1, "port": _usual_port(settings["flannel-backend"])}
    network = network_of(host, default, settings["cluster-cidr"], faults)
    return json.loads(
        json.dumps(
            {
                **settings,
                "name": host.settings.variables.cluster_name,
                "network": {key: network[key] for key in default},
                **({"cloud-provider": host.cloud_controller.provider} if host.cloud_controller.provider else {}),
                # Left out when off, so that the records of older clusters stay as they are.
                **({"hardened": True} if host.settings.variables.hardened else {}),
                **{key: True for key in NEW_DEFAULTS if recorded.get(key) or not (recorded or recovers(host))},
                **({ADOPTED: recorded[ADOPTED]} if ADOPTED in recorded else {}),
                "versions": recorded.get("versions") or _first_versions(host),
            }
        )
    )


def _compare(host: Host, first: Host, own: Mapping[str, Any], settings: Mapping[str, Any], faults: list[Fault]) -> None:
    names = {"name": "slipway_cluster_name", "network": "flannel-conf", "hardened": "slipway_hardened"}
    own, settings = ({"hardened": False, **each} for each in (own, settings))
    for key in (*SHARED, *names):
        if own[key] != settings[key] and (key != "network" or own["flannel-backend"] == settings["flannel-backend"]):
            option = names.get(key, key)
            problem = f"{option} is {shown(own[key])} here and {shown(settings[key])} on {first.name}."
            faults.append(host.fault(option, problem, "Servers must agree on it. Set it once, for the group."))
    ours, theirs = host.cloud_controller, first.cloud_controller
    if (ours.provider, ours.rules) != (theirs.provider, theirs.rules):
        switched = host.settings["disable-cloud-controller"] != first.settings["disable-cloud-controller"]
        option = "disable-cloud-controller" if switched else "slipway_cloud_controller"
        problem = f"The cloud controller's provider or rules are not the same as on {first.name}."
        faults.append(host.fault(option, problem, "Servers must agree on them. Set them once, for the group."))
    for key in ("token", "agent-token"):
        if _secret(host, key) != _secret(first, key):
            faults.append(host.fault(key, f"{key} is not the same as on {first.name}.", "Set it once, for the group."))


def _secret(host: Host, key: str) -> str:
    return tokens.parse(host.settings[key]).secret


def standing_tokens(host: Host) -> list[tuple[str, str]]:
    secrets = {_secret(host, key) for key in ("token", "agent-token") if not tokens.is_weak(host.settings[key])}
    return sorted(map(tokens.bootstrap_token, secrets))


def network_of(host: Host, default: Mapping[str, Any], pods: Sequence[str], faults: list[Fault]) -> dict[str, Any]:
    """The pod network, with what the host's `flannel-conf` says laid over it."""
    network = {**default, "mtu": None}
    text = host.settings.file_text("flannel-conf")
    if not text:
        return network
    document = json.loads(text)
    backend = document.get("Backend", {})

    def refuse(problem: str, remedy: str) -> None:
        faults.append(host.fault("flannel-conf", f"{host.settings['flannel-conf']}: {problem}", remedy))

    if default["backend"] == "none" or not isinstance(backend, dict):
        refuse("Backend is not an object, or flannel-backend is none.", "Correct it, or remove flannel-conf.")
        return network
    ipv4, ipv6 = of_family(pods, 4), of_family(pods, 6)
    holding = {"Network": ipv4, "EnableIPv4": True, "EnableIPv6": bool(ipv6), "IPv6Network": ipv6 or "::/0"}
    for key, value in document.items():
        if key != "Backend" and (key not in holding or value != holding[key]):
            refuse(f"{key} cannot be honoured.", f"Keep Backend, and a Network equal to cluster-cidr ({ipv4}).")
    named = _BACKENDS.get(backend["Type"]) if isinstance(backend.get("Type"), str) else None
    if named and named != network["backend"]:
        network.update(backend=named, port=_usual_port(named))
    numbers = _WIREGUARD_NUMBERS if network["backend"] == WIREGUARD else _NUMBERS
    for key, value in backend.items():
        if key in numbers and is_integer(value) and 0 < value < (1 << 24 if key == "VNI" else 1 << 16):
            network[numbers[key]] = value
        elif key != "Type" or not named:
            remedy = f"Use Type (vxlan, host-gw or wireguard), and numbers for {', '.join(numbers)}."
            refuse(f"Backend.{key} cannot be honoured.", remedy)
    return network


def _usual_port(backend: str) -> int:
    return WIREGUARD_PORT if backend == WIREGUARD else VXLAN_PORT


def shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key} {item}" for key, item in sorted(value.items()))
    if isinstance(value, (list, tuple)):
        return ",".join(value) or "unset"
    return str(value).lower() if isinstance(value, bool) else str(value) or "unset"
