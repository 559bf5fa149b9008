"""The plan of verify.yml."""

from __future__ import annotations

from ....module_utils._model.host_settings import TUNNEL_OVERHEAD
from ....module_utils._model.packaged import Packaged
from ....module_utils._model.status_steps import ProbeLinks, VerifyCluster
from ..state import inputs
from ..state.controller_steps import ModuleCall
from ..state.model import Plan, Request
from ..state.recorded import Recorded, export_of
from ..state.tasks import Task


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults("slipway_verify_image", "slipway_verify_outside", "slipway_wait_timeout")
    lead, variables = cluster.working_lead(result.faults), cluster.variables
    if lead is None or result.faults:
        return result
    spec = VerifyCluster(
        lead.record.access,
        variables.wait_timeout,
        variables.verify_image,
        Packaged.of(cluster.settings),
        inputs.outputs_of(Task.VERIFY_LINKS, "links", _add_probes(result, cluster)),
        cluster.settings["network"],
    )
    cluster.appoint(result)
    check_message = "run a small application in a namespace of its own, and delete it"
    result.add(None, Task.VERIFY_INSIDE, spec, check_message=check_message)
    result.summary["success"] = "The cluster works: on every node, a pod reached other pods, a Service and DNS."
    if variables.verify_outside:
        export = export_of(lead, cluster.name, lead.ca)
        if not export.wanted:
            problem = "It needs the exported kubeconfig, and slipway_kubeconfig is none."
            result.faults.append(lead.fault("slipway_verify_outside", problem, "Remove one of the two."))
        arguments = {"kubeconfig": export.target, "context": export.context}
        result.add(None, Task.VERIFY_OUTSIDE, ModuleCall(arguments), supports_check_mode=True)
    return result


def _add_probes(result: Plan, cluster: Recorded) -> list[str]:
    """Each host calls its two neighbours, in the order of their names. Returns those hosts."""
    tunnelled = cluster.settings["network"]["backend"] in TUNNEL_OVERHEAD
    outside = {host.record.node_name for host in cluster.request.hosts if host.settings["no-flannel"]}
    addresses = {
        name: node.tunnel_address if tunnelled else node.address
        for name, node in sorted(cluster.nodes.items())
        if node.ready and name not in outside
    }
    ring = [name for name, address in addresses.items() if "." in address]
    places, probing = {name: place for place, name in enumerate(ring)}, []
    for host in cluster.selected if len(ring) > 1 else ():
        if (place := places.get(host.record.node_name)) is not None:
            targets = {name: addresses[name] for name in (ring[place - 1], ring[(place + 1) % len(ring)])}
            result.add(host, Task.VERIFY_LINKS, ProbeLinks(ring[place], targets))
            probing.append(host.name)
    return probing
