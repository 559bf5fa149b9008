"""The step that applies the addons, DNS first, and sees that DNS answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._model.addon_steps import ApplyAddonsAndWaitForDns, DnsService, WaitForDns
from ..._addons import declared, pod_images
from ..._options.dns import Dns
from ..checks import disabled
from ..checks import sources as source_checks
from ..components import dns, patches
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from . import addon_specs, packaged


def _due(situation: Situation) -> bool:
    return any(node.host.is_server for node in situation.selected)


def check(plan: Plan, situation: Situation) -> None:
    addons, lead = situation.request.addons, situation.lead
    plan.warnings += addons.warnings
    if lead:
        addon_specs.for_cluster(addons, lead.host, situation.cluster, plan.faults)
        problem, own = f"It is not the same as on {lead.host.name}.", lead.host.settings.variables.dns
        plan.faults += [
            node.host.fault("slipway_dns", problem, "Set it once, for all servers.")
            for node in situation.servers
            if node.host.settings.variables.dns != own
        ]
        if addons.has_charts:
            addon_specs.helm_download(lead.host, plan.faults)
        if lead.host.settings.variables.airgap_dir:
            manifests = [addon.get("objects") for addon in addons.listed]
            plan.warnings += source_checks.unbundled(lead, pod_images.images_in(manifests))


def may_bring_network(situation: Situation, lead: Node) -> bool:
    lacking = addon_specs.lacks(situation.cluster, lead["no-flannel"])
    return lacking == "pod network" and bool(situation.request.addons.listed) and _due(situation)


def add(plan: Plan, situation: Situation, lead: Node, watched: Sequence[Node]) -> None:
    """`watched` are the nodes that this run waits for."""
    if not _due(situation):
        return
    addons, cluster, access = situation.request.addons, situation.cluster, situation.access(lead)
    helm = addon_specs.helm_download(lead.host, []) if addons.has_charts else None
    if helm and not lead.host.selected:
        plan.postponed.append(f"The addons wait for a run with {lead.host.name} in its limit, as it needs Helm.")
        return
    if helm:
        plan.add(None, Task.HELM, helm, supports_check_mode=True)
    nodes = len({*situation.view.nodes, *(node.name for node in situation.selected)})
    objects = patches.coredns(lead, situation, dns.objects(cluster, lead.host.settings.variables.dns, nodes))
    listed = [*_dns_addon(objects), *addon_specs.for_cluster(addons, lead.host, cluster, [])]
    own = packaged.spec(situation, lead)
    spec = replace(addon_specs.run(lead.host, cluster, access, listed), complete=addons.complete, packaged=own)
    names = [*(addon["name"] for addon in listed), *own.objects]
    check_message = f"apply the addons {', '.join(names)}" if names else ""
    awaited = [node.name for node in watched] if may_bring_network(situation, lead) else []
    both = ApplyAddonsAndWaitForDns(**vars(spec), dns=_dns_check(situation, lead, objects, awaited))
    plan.add(None, Task.ADDONS, both, supports_check_mode=bool(situation.view), check_message=check_message)


def _dns_addon(objects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    # The check that asks DNS for a name does the waiting.
    settings = {"namespace": "kube-system", "prune": "safe", "wait": False, "timeout": 0, "adopt_as_own": True}
    return [{"name": declared.DNS, **settings, "objects": objects, "origins": [""] * len(objects)}] if objects else []


def _dns_check(situation: Situation, lead: Node, objects: list[dict[str, Any]], awaited: list[str]) -> WaitForDns:
    cluster = situation.cluster
    by_name = {(item["kind"], item["metadata"]["name"]): item for item in objects}
    provider = dns.provider(cluster, lead.host.settings.variables.dns)
    leftovers = [
        {key: item[key] for key in ("apiVersion", "kind", "metadata")}
        for item in dns.objects(cluster, Dns("coredns"), 1)
        if (item["kind"], item["metadata"]["name"]) not in by_name
    ]
    service = None
    if objects and not disabled.nowhere(situation, disabled.SCHEDULER):
        service = DnsService(
            deployment=provider,
            tolerations=by_name["Deployment", provider]["spec"]["template"]["spec"].get("tolerations", []),
            address=by_name["Service", "kube-dns"]["spec"]["clusterIP"],
            name=f"kubernetes.default.svc.{cluster['cluster-domain']}",
        )
    needs = addon_specs.lacks(cluster, lead["no-flannel"])
    grows = not situation.view or any(node.name not in situation.view.nodes for node in situation.selected)
    return WaitForDns(situation.access(lead), lead.timeout, service, needs, awaited, leftovers, grows)
