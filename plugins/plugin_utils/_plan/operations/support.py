"""The plan of support.yml. It asks nothing of the cluster's health."""

from __future__ import annotations

from ....module_utils._model.status_steps import GatherCluster, GatherHost
from ..state.controller_steps import WriteSupportArchive
from ..state.model import Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults("slipway_support_dir")
    read = [host for host in cluster.selected if host.survey]
    for host in read:
        result.add(host, Task.SUPPORT_HOST, GatherHost(host.data_dir))
    if cluster.lead and cluster.view:
        result.add(None, Task.SUPPORT_CLUSTER, GatherCluster(cluster.lead.record.access))
    spec = WriteSupportArchive(cluster.variables.support_dir, cluster.name, [host.name for host in cluster.selected])
    result.add(None, Task.SUPPORT_ARCHIVE, spec, check_message=f"write an archive into {spec.directory}")
    cluster.appoint(result)
    return result
