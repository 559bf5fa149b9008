"""The plan of status.yml: the report, as far as the surveys give it."""

from __future__ import annotations

import time
from typing import Any

from ....module_utils._base.paths import Layout
from ....module_utils._base.urls import url_for
from ....module_utils._model.access import VIP_KEY
from ....module_utils._model.key_state import STAGES
from ....module_utils._model.packaged import Packaged
from ....module_utils._model.serialization import dump
from ....module_utils._model.status_steps import ExamineHost, FindDirectories, ReadMembers, ReadPackaged, ReadSnapshots
from ....module_utils._model.users import Grant
from ..._formats import support
from ..checks import ca_expiry, health, own_state
from ..components import certificates, snapshots
from ..state import identity
from ..state.model import Host, Plan, Request
from ..state.node import Node
from ..state.recorded import Recorded
from ..state.tasks import Task
from ..state.versions import by_component
from ..steps import external_etcd

DAY = 24 * 3600


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    if cluster.lead and cluster.members:
        spec = ReadMembers(cluster.lead.record.access, cluster.members)
        result.add(None, Task.STATUS_MEMBERS, spec, supports_check_mode=True)
    if cluster.lead and cluster.view.settings:
        own_network = cluster.settings["network"]["backend"] != "none"
        packaged = ReadPackaged(cluster.lead.record.access, Packaged.of(cluster.settings), own_network)
        result.add(None, Task.STATUS_PACKAGED, packaged, supports_check_mode=True)
    hosts = [host for host in request.hosts if host.record]
    result.faults += cluster.variable_faults("slipway_status_strict")
    fresh = [host for host in request.hosts if host.survey and host not in hosts and not host.survey.damage]
    problems = [f"{host.name} has not joined. Run site.yml." for host in fresh]
    problems += [*ca_expiry.warnings(hosts), *own_state.warnings(request.hosts), *health.findings(cluster, hosts)]
    for host in (host for host in hosts if host.selected):
        unhealthy = [name for name in cluster.expected(host) if not host.state(name).healthy]
        result.add(host, Task.STATUS_HOST, ExamineHost(host.data_dir, unhealthy), supports_check_mode=True)
    result.summary["strict"] = cluster.variables.status_strict
    versions = cluster.settings.get("versions") or (hosts[0].record.versions if hosts else {})
    result.summary["status"] = {
        "cluster": cluster.name,
        "cluster_id": next(iter(identity.clusters(hosts)), ""),
        "version": versions.get("kubernetes", ""),
        "endpoint": endpoint(cluster),
        "ca_hash": cluster.lead.ca if cluster.lead else next((host.ca for host in hosts if host.ca), ""),
        "nodes": _nodes(cluster, hosts),
        "versions": {host.name: by_component(host, cluster.expected(host)) for host in hosts},
        "unsupported": _unsupported(cluster, hosts, request.now),
        "etcd_members": _members(cluster, hosts),
        "certificates": [entry for host in hosts if (entry := _earliest(host, request.now))],
        "outside_etcd": external_etcd.status(hosts),
        "snapshots": [
            _snapshots(result, host) for host in hosts if host.selected and host.survey.ca and not host.datastore
        ],
        "users": [_user(grant) for grant in cluster.view.users],
        "floating_address": _floating(cluster, hosts),
        "rotation": _rotation(cluster),
        "problems": problems,
        "packaged": [],
        "volumes": _volumes(result, cluster, hosts),
        "unreachable": [host.name for host in request.hosts if not host.survey],
    }
    cluster.appoint(result)
    return result


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _user(grant: Grant) -> dict[str, Any]:
    user = grant.user
    until = _date(grant.until) if grant.until else ""
    return {"name": user.name, "role": user.role, "namespaces": list(user.namespaces), "until": until}


def _floating(cluster: Recorded, hosts: list[Host]) -> dict[str, Any]:
    address = cluster.settings.get(VIP_KEY, {}).get("address", "")
    holders = [host.name for host in hosts if any(entry.address == address for entry in host.survey.addresses)]
    return {"address": address, "holders": holders} if address else {}


def _rotation(cluster: Recorded) -> dict[str, str]:
    found = [host.survey.keys.rotation for host in cluster.servers if host.survey.keys.rotation]
    latest = max(found, key=lambda rotation: rotation.stage, default=None)
    return {"kind": latest.kind, "stage": STAGES[latest.stage]} if latest else {}


def _unsupported(cluster: Recorded, hosts: list[Host], now: float) -> list[str]:
    found: list[str] = []
    for host in hosts:
        running = by_component(host, cluster.expected(host))
        found += support.concerns({"kubernetes": host.record.versions["kubernetes"], **running}, now)
    return list(dict.fromkeys(found))


def _snapshots(result: Plan, host: Host) -> dict[str, Any]:
    """The server's step fills in the rest."""
    spec = ReadSnapshots(snapshots.directory(host), host.record.node_name)
    result.add(host, Task.STATUS_SNAPSHOTS, spec, supports_check_mode=True)
    scheduled = host.state("snapshot").active
    return {"host": host.name, "scheduled": scheduled, "path": "", "taken": "", "failure": "", "late": False}


def _volumes(result: Plan, cluster: Recorded, hosts: list[Host]) -> list[dict[str, str]]:
    """Where a host has no record of a directory, its step tells whether that is `missing` or was put back by hand."""
    by_node, rows = {host.record.node_name: host for host in hosts if host.selected}, []
    recorded = {(node, volume.name) for node, host in by_node.items() for volume in host.survey.volumes}
    for volume in cluster.view.volumes:
        if volume.node not in cluster.nodes:
            state = "node gone"
        elif volume.node not in by_node or not volume.made or volume.to_delete:
            state = "unknown"
        else:
            state = "present" if (volume.node, volume.name) in recorded else "missing"
        rows.append(
            {"name": volume.name, "claim": volume.claim, "node": volume.node, "path": volume.path, "state": state}
        )
    known = {volume.name for volume in cluster.view.volumes}
    for node, host in by_node.items():
        if doubtful := [row["path"] for row in rows if (row["node"], row["state"]) == (node, "missing")]:
            result.add(host, Task.STATUS_VOLUMES, FindDirectories(doubtful), supports_check_mode=True)
        left = [volume for volume in host.survey.volumes if cluster.view and volume.name not in known]
        rows += [{**dump(volume), "node": node, "state": "left over"} for volume in left]
    return rows


def endpoint(cluster: Recorded) -> str:
    if cluster.lead is None:
        return ""
    record, variables = cluster.lead.record, cluster.lead.settings.variables
    node = Node(cluster.lead, record.node_name, record.node_ip, "", Layout(record.data_dir), record.versions)
    floating = cluster.settings.get(VIP_KEY, {}).get("address")
    port = variables.api_endpoint_port or record.access.api_port
    return url_for(variables.api_endpoint or floating or certificates.public_address(node), port)


def _nodes(cluster: Recorded, hosts: list[Host]) -> list[dict[str, Any]]:
    """`ready` is None where no API has said. `host` is empty for a node that is not in the inventory."""
    rows: dict[str, dict[str, Any]] = {}
    for name, node in cluster.nodes.items():
        listed = node.host or name
        rows[name] = {
            "name": name,
            "host": listed if listed in cluster.request.inventory else "",
            "role": "server" if node.control_plane else "agent",
            "ready": node.ready,
            "cordoned": node.cordoned,
            "version": node.version,
            "address": node.address,
            "unhealthy": [],
        }
    for host in hosts:
        record = host.record
        from_disk = {
            "name": record.node_name,
            "role": record.role,
            "ready": False if cluster.view else None,
            "cordoned": False,
            "version": f"v{record.versions['kubernetes']}",
            "address": record.node_ip,
        }
        rows[record.node_name] = {
            **rows.get(record.node_name, from_disk),
            "host": host.name,
            "unhealthy": [name for name in cluster.expected(host) if not host.state(name).healthy],
        }
    return sorted(rows.values(), key=lambda row: (row["role"] != "server", row["name"]))


def _members(cluster: Recorded, hosts: list[Host]) -> list[dict[str, Any]]:
    """None stands for unknown. Without a quorum, the members are the servers that have etcd's data."""
    listed = [
        {"name": member.label, "peer_url": member.peer_url, "learner": member.learner, "healthy": None, "leader": None}
        for member in cluster.members
    ]
    on_disk = [
        {
            "name": host.record.node_name,
            "peer_url": host.record.access.peer_url,
            "learner": None,
            "healthy": host.state("etcd").healthy,
            "leader": None,
        }
        for host in hosts
        if host.survey.wal and host.record.access
    ]
    unknown = dict.fromkeys(("size", "size_in_use", "quota", "alarms"))
    return sorted(({**member, **unknown} for member in listed or on_disk), key=lambda member: str(member["name"]))


def _earliest(host: Host, now: float) -> dict[str, Any] | None:
    ends = {**host.survey.expiry, "kubelet-client-current.pem": host.survey.identity_expiry}
    known = [(end, name) for name, end in ends.items() if end]
    if not known:
        return None
    end, name = min(known)
    return {"host": host.name, "name": name, "expires": _date(end), "days_left": int((end - now) // DAY)}
