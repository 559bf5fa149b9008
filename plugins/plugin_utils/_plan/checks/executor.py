"""What preflight says of a host's executor and its patches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._base.image_names import canonical
from ..._addons.patch_files import COREDNS, PODS
from ..components import dns, executor, patches
from ..components.patches import VARIABLE
from ..components.stages import Components
from ..state import sources
from ..state.model import Findings, Plan
from ..state.node import Node
from ..state.situation import Situation


def check(plan: Plan, situation: Situation, wanted: Mapping[str, Components]) -> None:
    for node in situation.selected:
        found = [*executor.of(node).faults(node), *_patch_faults(node, situation)]
        warnings = list(node.host.survey.patches.warnings)
        if node.host.name in wanted:
            found += _unbundled(node, situation, wanted[node.host.name])
            warnings += _idle_patches(node, wanted[node.host.name])
            warnings += executor.of(node).warnings(wanted[node.host.name].in_order)
        plan.faults += [node.host.fault(*each) for each in found]
        plan.warnings += [text for text in warnings if text not in plan.warnings]


def _patch_faults(node: Node, situation: Situation) -> Findings:
    host, lead = node.host, situation.lead
    for problem, remedy in host.survey.patches.faults:
        yield VARIABLE, problem, remedy
    # Agents pass over the servers' patches, so that one directory can serve all hosts.
    for patch in patches.listed(host, *PODS) if host.is_server and not executor.of(node).has_pods else ():
        problem = f"{patch['source']} patches a pod, and slipway_executor is {host.settings.variables.executor}."
        yield VARIABLE, problem, f"Use {patch['target']}-arg, or set slipway_executor to static_pod."
    own = patches.listed(host, COREDNS)
    if lead and (own or host.is_server):
        if [patch["content"] for patch in own] != [patch["content"] for patch in patches.listed(lead.host, COREDNS)]:
            problem = f"The patches of {COREDNS} are not the same as on {lead.host.name}."
            yield VARIABLE, problem, "Set it once, for all servers."
        elif own and (provider := dns.provider(situation.cluster, lead.host.settings.variables.dns)) != "coredns":
            yield VARIABLE, f"{own[0]['source']} patches CoreDNS, and the DNS provider is {provider}.", "Remove it."


def _idle_patches(node: Node, own: Components) -> Iterator[str]:
    absent = set(PODS) - {component.name for component in own.in_order} if node.host.is_server else ()
    for patch in patches.listed(node.host, *absent):
        yield f"{patch['source']} is not applied on {node.host.name}, which runs no {patch['target']}."


def _unbundled(node: Node, situation: Situation, own: Components) -> Findings:
    """An image that a patch names may be in a registry inside the site."""
    chosen, held = executor.of(node), sources.images_held(node.host)
    official = chosen.official_images(node.versions, situation.cluster["system-default-registry"]).values()
    needed = [image for image in chosen.images(own.in_order) if image in official]
    lacking = [image for image in needed if held and not node.external_runtime and canonical(image) not in held]
    if lacking:
        remedy = "Run the playbook bundle with this inventory, and with the same versions set in it."
        yield sources.VARIABLE, f"The bundle lacks {', '.join(lacking)}.", remedy
