"""The plan of kubeconfig.yml."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._model.key_steps import Leaf
from ..components import certificates
from ..state.controller_steps import ExportKubeconfig
from ..state.model import Plan, Request
from ..state.recorded import Recorded, export_of
from ..state.tasks import Task
from . import status

READ = ("slipway_user", "slipway_kubeconfig", "slipway_api_endpoint", "slipway_api_vip", "slipway_certificate_lifetime")


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults(*READ)
    lead = None if result.faults else cluster.working_lead(result.faults)
    if lead is None:
        return result
    name, grants = cluster.variables.user, {grant.user.name: grant for grant in cluster.view.users}
    export = export_of(lead, cluster.name, lead.ca, [status.endpoint(cluster)])
    if not export.wanted:
        result.faults.append(
            lead.fault("slipway_kubeconfig", "It is none, so no file would be written.", "Give a path.")
        )
    if name and name not in grants:
        known = f"Its users are {', '.join(grants)}." if grants else "It has none."
        problem = f"The cluster has no user {name}. {known}"
        result.faults.append(lead.fault("slipway_user", problem, "List the name in slipway_users, and run site.yml."))
    if result.faults:
        return result
    step = ExportKubeconfig(export, lead.data_dir, certificates.administrator(lead))
    if name:
        grant = grants[name]
        namespace = next(iter(grant.user.namespaces), "")
        export = replace(export, user=name, merge=False, context=f"{name}@{export.context}", namespace=namespace)
        leaf = Leaf("ca", name, [grant.group], ["client"], [], grant.user.lifetime)
        step = ExportKubeconfig(export, lead.data_dir, leaf, lead.record.access)
    cluster.appoint(result)
    result.export = replace(export, required=True)
    result.add(None, Task.KUBECONFIG, step)
    result.summary["success"] = f"The kubeconfig of {name or 'the administrator'} is {export.target}."
    return result
