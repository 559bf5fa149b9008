"""The plan of adopt.yml, up to the last host's turn. The playbook runs site.yml after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ....module_utils._base.paths import CONTROL_PLANE_LABEL
from ....module_utils._model.adoption import BEFORE
from ..._formats.faults import Fault, describe, name_hosts
from ..._kubeadm import configurations, report
from ..._options.table import BY_NAME
from ..checks import adoption as adoption_checks
from ..checks import carried_over as inventory_checks
from ..checks import cluster as cluster_checks
from ..checks import host as host_checks
from ..components import carried_over
from ..components.carried_over import CarriedOver
from ..state import adoption as adoption_state
from ..state import identity
from ..state.adoption import Adoption
from ..state.model import Plan, Request
from ..state.node import Node
from ..state.recorded import Recorded, export_of
from ..state.situation import Situation
from ..steps import addons as addon_steps
from ..steps import adoption as adoption_steps
from . import site

ALWAYS_SHOWN = ("cluster-cidr", "service-cidr", "cluster-dns", "cluster-domain")
CONSEQUENCE = "kubeadm will no longer manage this cluster. Each host's kubelet and control plane restart, in turn."
BACKUP = " No snapshot is taken of an external etcd, so back it up first."
COMPLETE = "The inventory lacks nothing that is printed above."


def plan(request: Request) -> Plan:
    result = Plan()
    if adoption_checks.is_finished(adoption_state.recorded_settings(request)):
        result.report = ["The cluster is adopted. site.yml keeps it from here on."] * request.check_mode
        return result
    adoption = adoption_checks.read(request, result.faults)
    if adoption is None:
        return result
    # These may follow from variables that the inventory still lacks.
    later: list[Fault] = []
    during, after = adoption.situations(later)
    result.faults += adoption_checks.faults(adoption, after)
    carried = {node: inventory_checks.without_reserved(carried_over.of(node, after, adoption)) for node in after.nodes}
    differences = [
        each for node in carried for each in inventory_checks.differences(node, after, adoption, carried[node])
    ]
    result.faults += [each.fault for each in differences if each.contradicts or not request.check_mode]
    lost = site.by_text((node.host.name, line) for node, own in carried.items() for line in own.lost)
    if request.check_mode:
        lacking = describe(each.fault for each in differences)
        result.report = [
            *_variables(adoption, carried),
            *report.listing("What will change:", _changes(adoption, after)),
            *report.listing("What cannot be carried over:", lost),
            *(report.listing("What the inventory still lacks:", lacking) or [COMPLETE]),
        ]
    else:
        result.warnings += [f"Not carried over: {line}" for line in lost]
        result.faults += Recorded(request).unconfirmed(
            adoption.servers[:1], CONSEQUENCE + BACKUP * after.membership.external
        )
    if differences:
        return result
    result.faults += later
    result.faults += [fault for node in during.nodes for fault in host_checks.faults(node, during)]
    result.faults += cluster_checks.for_adoption(during)
    # site.yml warns of the same, and must not be the first to find a fault.
    ahead = Plan()
    addon_steps.check(ahead, after)
    result.faults += ahead.faults
    wanted = {} if result.faults else site.components_of(result, during)
    if not result.faults:
        adoption_steps.add(result, adoption, during, after, wanted)
        # Only to be checked now. site.yml writes it.
        result.export = export_of(adoption.servers[0], after.cluster["name"], after.cluster[identity.KEY])
    return result


def _shown(node: Node, options: Mapping[str, Any], tainted: bool) -> dict[str, Any]:
    """Those that the host would not get by itself. It keeps its runtime, and a later host gets Slipway's."""
    found = {}
    for option, value in options.items():
        if option in ("node-name", "node-ip", "advertise-address"):
            plain = not node.host.settings.is_set(option) and value == inventory_checks.in_effect(node, option)
        else:
            default = BY_NAME[option].default
            plain = value == (list(default) if isinstance(default, tuple) else default) and option not in ALWAYS_SHOWN
        if not plain and option != "container-runtime-endpoint":
            found[option] = value
    return {**found, **({"node-taint": [f"{CONTROL_PLANE_LABEL}:NoSchedule"]} if tainted else {})}


def _variables(adoption: Adoption, carried: Mapping[Node, CarriedOver]) -> Iterator[str]:
    versions, tainted = adoption.versions, adoption.first.found.server.tainted
    patched: dict[str, list[str]] = defaultdict(list)
    for node, own in carried.items():
        if own.patch:
            patched[report.dumped(configurations.nested(own.patch))].append(node.host.name)
    is_local = adoption.endpoint.startswith(("127.", "localhost", "[::1]"))
    variables = {
        "slipway_version": versions["kubernetes"],
        "slipway_versions": {"etcd": versions["etcd"]} if "etcd" in versions else None,
        "slipway_api_endpoint": None if is_local else adoption.endpoint,
        "slipway_dns": {"provider": "none"} if carried_over.keeps_own_dns(adoption) else None,
        "slipway_patches": "patches" if patched else None,
    }
    yield report.inventory(
        {name: value for name, value in variables.items() if value},
        {node.host.name: _shown(node, own.options, tainted and node.host.is_server) for node, own in carried.items()},
        [host.name for host in adoption.servers],
    )
    for text, hosts in patched.items():
        yield f"{report.PATCH_HEADING.format(hosts=name_hosts(hosts))}\n{text}"


def _changes(adoption: Adoption, situation: Situation) -> Iterator[str]:
    server, version = adoption.first.found.server, adoption.versions["kubernetes"]
    yield f"The control plane and the kubelets become Slipway's units, at {version}. kubeadm's files go to {BEFORE}."
    if len(situation.servers) == 1:
        yield "With one server, the API pauses twice. Pods go on running."
    if not situation.membership.external:
        yield f"etcd's data moves to {situation.servers[0].layout.etcd}, and snapshots are taken on a schedule."
    yield "Each node reaches the servers through a haproxy of its own. The endpoint stays for everyone else."
    if server.proxy_configuration:
        yield "kube-proxy becomes a unit on each node, and its DaemonSet is deleted."
    if carried_over.keeps_own_dns(adoption):
        yield "With `provider: none`, the cluster's DNS stays as it is, and is yours to upgrade."
    else:
        yield "CoreDNS gets Slipway's manifest, and its pods are replaced behind the same address."
    if not (text := adoption.first.text("encryption-provider-config")):
        yield "Secrets are encrypted from then on. The playbook rotate encrypts those that exist."
    elif not configurations.encryption(text)[1]:
        yield "The encryption configuration is kept as it is. The playbook rotate cannot replace its keys."
    yield "Kubelets get serving certificates, which the API servers verify."
    yield "Anonymous requests reach only the health checks and cluster-info, and profiling is off."
    yield "Where the kubelet had no evictionHard, it evicts pods below 5% of free disk, instead of 10% and 15%."
    yield "`kubeadm join` stops working. site.yml adds hosts."
    for manifest in sorted({path for each in adoption.installations.values() for path in each.other_pods}):
        yield f"The static pod {manifest} stays yours, with the files that it mounts. Put it on new hosts yourself."
