"""Faults and warnings in the settings of the packaged components."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base.mounts import below
from ....module_utils._model.packaged import LOCAL_STORAGE, NETWORK_POLICY, SERVICELB, TRAEFIK, Packaged
from ..._formats.faults import Fault
from ..._options.packaged import TRAEFIK_VARIABLE, VARIABLE, Traefik
from ..components import node_labels
from ..state import packaged
from ..state.model import Host
from ..state.packaged import STORAGE_PATH
from ..state.situation import Situation


def _servers(situation: Situation) -> list[Host]:
    return [node.host for node in situation.servers]


def _asked(host: Host) -> dict[str, object]:
    return {VARIABLE: host.settings.variables.packaged, TRAEFIK_VARIABLE: host.settings.variables.traefik}


def faults(situation: Situation) -> Iterator[Fault]:
    servers, now = _servers(situation), situation.packaged
    for host in servers[1:]:
        for name, value in _asked(host).items():
            if value != _asked(servers[0])[name]:
                problem = f"It is not the same as on {servers[0].name}."
                yield host.fault(name, problem, "Servers must agree on it. Set it once, for the group.")
    for node in situation.selected:
        if now.is_on(SERVICELB) and packaged.uses_ipvs(node.host):
            problem = "In IPVS mode this node would take over the addresses that servicelb publishes."
            remedy = "Run with the servers too, which turns servicelb off, or first add servicelb to `disable`."
            yield node.host.fault("kube-proxy-arg", problem, remedy)
        path, layout = f"{now.storage_path}/", node.layout
        if now.is_on(LOCAL_STORAGE) and below(path, layout.data) and not below(path, layout.storage):
            problem = f"Volumes would be in {now.storage_path}, among Slipway's own files in {layout.data}."
            yield node.host.fault(STORAGE_PATH, problem, f"Use {layout.storage}, or a directory outside data-dir.")


def warnings(situation: Situation) -> Iterator[str]:
    now, before = situation.packaged, Packaged.of(situation.view.settings)
    for node in situation.selected:
        for label in node_labels.for_servers_only(node, situation):
            yield (
                f"{node.host.name}: The label {label} decides which nodes servicelb uses, so an agent that joins by "
                f"token is not given it. Set it with `kubectl label node {node.name}`."
            )
        if now.is_on(NETWORK_POLICY) and node["no-flannel"]:
            yield f"{node.host.name}: With no-flannel, NetworkPolicy is not enforced for this node's pods."
    first = next((host for host in _servers(situation) if host.selected), None)
    if first is None:
        return
    variables = first.settings.variables
    for name in variables.packaged or ():
        if now.off.get(name, packaged.DISABLED) not in (packaged.DISABLED, packaged.NO_POLICY):
            yield f"{VARIABLE} lists {name}, which stays off, as {now.off[name]}."
    for name, option, is_set in (
        (TRAEFIK, TRAEFIK_VARIABLE, variables.traefik != Traefik()),
        (LOCAL_STORAGE, STORAGE_PATH, any(host.settings[STORAGE_PATH] for host in _servers(situation))),
    ):
        if is_set and not now.is_on(name):
            yield f"{option} has no effect. {name} is off, as {now.why_off(name)}."
    for host in _servers(situation) if now.is_on(LOCAL_STORAGE) else ():
        if host.settings[STORAGE_PATH] not in ("", now.storage_path):
            yield f"{host.name}: {STORAGE_PATH} has no effect, as all nodes use another server's, {now.storage_path}."
    if before.is_on(LOCAL_STORAGE) and now.is_on(LOCAL_STORAGE) and before.storage_path != now.storage_path:
        yield f"New volumes go to {now.storage_path}. Those in {before.storage_path} stay there, and go on working."
    for name in before.given:
        if before.is_on(name) and not now.is_on(name):
            kept = " Its volumes and their data stay." if name == LOCAL_STORAGE else ""
            yield f"This run turns {name} off, as {now.why_off(name)}.{kept}"
