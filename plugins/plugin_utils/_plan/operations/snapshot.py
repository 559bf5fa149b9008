"""The plan of snapshot.yml."""

from __future__ import annotations

from ....module_utils._model.backup_steps import TakeSnapshot
from ....module_utils._model.own_state import Remedy
from ..._formats.faults import Fault
from ..._options import backup
from ..checks import own_state
from ..components import snapshots
from ..state.controller_steps import FetchSnapshot
from ..state.model import Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task
from ..steps import external_etcd

ON_DEMAND = "on-demand"


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults(*backup.READ_BY_SNAPSHOT)
    if refusals := external_etcd.not_ours(request.hosts, "Use `etcdctl snapshot save` there, and back up the keys."):
        result.faults += refusals
        return result
    able = [host for host in cluster.servers if host.selected and host.survey.members]
    if not able:
        problem = "No server in this run has a working etcd."
        remedy = "The playbook status shows what is down, and site.yml starts it."
        if any(host.is_server for host in request.hosts) and not any(host.is_server for host in cluster.selected):
            problem, remedy = (
                "A snapshot is taken on a server, and the limit holds none.",
                "Add one, or drop the limit.",
            )
        result.faults += [Fault(host.name, "", problem, remedy) for host in cluster.selected]
        return result
    host = min(able, key=lambda each: bool(each.survey.damaged(Remedy.COPY_FROM_SERVER)))
    result.faults += own_state.lost_keys(host, "so a snapshot of this server could not be restored")
    result.warnings += own_state.warnings(cluster.servers)
    variables = host.settings.variables
    if variables.snapshot_fetch and not variables.backup_passphrase:
        result.faults.append(host.fault("slipway_snapshot_fetch", *backup.NEEDS_PASSPHRASE))
    if result.faults:
        return result
    settings = snapshots.with_upload(
        host, snapshots.settings(host, *snapshots.as_running(host, cluster.settings), ON_DEMAND)
    )
    places = " and ".join(filter(None, (settings.directory, snapshots.bucket_address(host))))
    result.add(host, Task.SNAPSHOT, TakeSnapshot(settings), check_message=f"save a snapshot in {places}")
    if variables.snapshot_fetch:
        fetch = FetchSnapshot(variables.snapshot_fetch, variables.backup_passphrase)
        result.add(host, Task.SNAPSHOT_FETCH, fetch, check_message=f"fetch it, encrypted, to {fetch.directory}")
    return result
