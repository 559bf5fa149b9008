"""Compares the inventory with what kubeadm's cluster has. site.yml would undo whatever it leaves out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ....module_utils._base.args import build_args, flag_values
from ..._addons.patch_files import KUBELET
from ..._formats.faults import Fault
from ..._kubeadm import configurations
from ..._options.dns import Dns
from ..components import carried_over, node_services, patches
from ..components.carried_over import CarriedOver
from ..state.adoption import Adoption
from ..state.cluster import shown
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_key
from .host import RESERVED

AS_PRINTED = "Set it as `adopt --check` prints it."


@dataclass(frozen=True)
class Difference:
    fault: Fault
    # The inventory says otherwise, rather than nothing.
    contradicts: bool


def without_reserved(carried: CarriedOver) -> CarriedOver:
    options, lost = dict(carried.options), list(carried.lost)
    for option in options.keys() & RESERVED.keys():
        keys = [key for key in map(argument_key, options[option]) if key in RESERVED[option]]
        lost += [f"--{key} of {option.removesuffix('-arg')}, which Slipway sets itself" for key in keys]
        options[option] = [item for item in options[option] if argument_key(item) not in keys]
    return replace(carried, options=options, lost=lost)


def in_effect(node: Node, option: str) -> Any:
    """What a run would use, which for some options comes from the host."""
    found = {
        "node-name": node.name,
        "node-ip": node.ips,
        "advertise-address": node.advertised,
        "container-runtime-endpoint": node.external_runtime.replace("/var/run/", "/run/"),
    }
    value = found.get(option, node[option])
    return list(value) if isinstance(value, tuple) else value


def differences(node: Node, situation: Situation, adoption: Adoption, carried: CarriedOver) -> Iterator[Difference]:
    host, variables = node.host, node.host.settings.variables
    for option, wanted in carried.options.items():
        if option.endswith("-arg"):
            yield from _arguments(node, option, wanted)
        elif option == "tls-san":
            for name in set(wanted) - {*node[option], variables.api_endpoint}:
                yield Difference(host.fault(option, f"tls-san lacks {name}.", AS_PRINTED), False)
        elif not _agrees(option, wanted, in_effect(node, option)):
            problem = f"{option} is {shown(wanted)} in this cluster, not {shown(in_effect(node, option))}."
            yield Difference(host.fault(option, problem, AS_PRINTED), host.settings.is_set(option))
    patched = patches.over(node, situation, KUBELET, node_services.kubelet_config(node, situation))
    given = dict(configurations.flattened(patched))
    if lacking := [key for key, value in carried.patch.items() if given.get(key) != value]:
        problem = f"No patch gives the kubelet its {', '.join(lacking)}."
        yield Difference(host.fault(patches.VARIABLE, problem, AS_PRINTED), False)
    chosen = variables.dns != Dns() or "coredns" in node["disable"]
    if host.is_server and carried_over.keeps_own_dns(adoption) and not chosen:
        problem = "The cluster's DNS is not kubeadm's CoreDNS with its usual Corefile and image."
        remedy = "Keep it with `provider: none`, or say what Slipway's is to do: see docs/guides/dns.md."
        yield Difference(host.fault("slipway_dns", problem, remedy), False)


def _agrees(option: str, wanted: Any, found: Any) -> bool:
    """Without node-ip, a dual-stack node shows only its first address here."""
    return set(wanted) <= set(found) if option == "node-ip" else shown(wanted) == shown(found)


def _arguments(node: Node, option: str, wanted: list[str]) -> Iterator[Difference]:
    """No value is quoted, as one may be a secret."""
    theirs, ours = build_args({}, wanted), build_args({}, node[option])
    for key in dict.fromkeys(map(argument_key, wanted)):
        if (given := flag_values(ours, key)) != flag_values(theirs, key):
            problem = f"{option} has another {key} than the cluster." if given else f"{option} lacks {key}."
            yield Difference(node.host.fault(option, problem, AS_PRINTED), bool(given))
