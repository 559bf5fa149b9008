"""The plan of verify.yml."""

from __future__ import annotations

from ....module_utils._model.packaged import Packaged
from ....module_utils._model.status_steps import VerifyCluster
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
    cluster.appoint(result)
    spec = VerifyCluster(
        lead.record.access, variables.wait_timeout, variables.verify_image, Packaged.of(cluster.settings)
    )
    check_message = "run a small application in a namespace of its own, and delete it"
    result.add(None, Task.VERIFY_INSIDE, spec, check_message=check_message)
    result.summary["success"] = "The cluster works: one pod fetched a page from another, by its Service's name."
    if variables.verify_outside:
        export = export_of(lead, cluster.name, lead.ca)
        if not export.wanted:
            problem = "It needs the exported kubeconfig, and slipway_kubeconfig is none."
            result.faults.append(lead.fault("slipway_verify_outside", problem, "Remove one of the two."))
        arguments = {"kubeconfig": export.target, "context": export.context}
        result.add(None, Task.VERIFY_OUTSIDE, ModuleCall(arguments), supports_check_mode=True)
    return result
