"""The plan of verify.yml."""

from __future__ import annotations

from ..._export.kubeconfig import Export
from ..state.model import Plan, Request, Step
from ..state.recorded import Recorded, export_of


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults("slipway_verify_image", "slipway_verify_outside", "slipway_wait_timeout")
    lead, variables = cluster.working_lead(result.faults), cluster.variables
    if lead is None or result.faults:
        return result
    cluster.appoint(result)
    spec = {"access": lead.record["access"], "image": variables.verify_image, "timeout": variables.wait_timeout}
    would = "run two pods and a Service in a namespace of their own, and delete it"
    result.cluster_steps["inside"] = Step("_verify", spec, would=would)
    result.summary["success"] = "The cluster works: one pod fetched a page from another, by its Service's name."
    if variables.verify_outside:
        export = Export(**export_of(lead, cluster.name, lead.ca))
        if not export.wanted:
            problem = "It needs the exported kubeconfig, and slipway_kubeconfig is none."
            result.faults.append(lead.fault("slipway_verify_outside", problem, "Remove one of the two."))
        arguments = {"kubeconfig": export.target, "context": export.context}
        result.cluster_steps["outside"] = Step("cluster_info", arguments, rehearse=True)
    return result
