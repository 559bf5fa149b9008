"""The plan of rotate_certs.yml. It renews what the last site.yml asked for, and applies no option."""

from __future__ import annotations

from ..._formats.faults import Fault, name_hosts
from ..checks import ca_expiry
from ..state.model import Host, Plan, Request, Step
from ..state.recorded import Recorded

KUBELET = "renew the kubelet's certificates, and restart it"


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults("slipway_serial", "slipway_wait_timeout")
    result.faults += ca_expiry.faults(cluster.servers)
    lead = None if result.faults else cluster.working_lead(result.faults)
    if lead is None:
        return result
    hosts = [host for host in cluster.selected if cluster.belongs(host) and host.record["node_name"] in cluster.nodes]
    servers = [host for host in hosts if host in cluster.servers]
    agents = [host for host in hosts if host not in servers]
    result.faults += [
        Fault(host.name, "", "Its etcd or API server is not healthy.", "Run site.yml, or leave it out with --limit.")
        for host in servers
        if not host.serving
    ]
    if result.faults:
        return result
    result.warnings += ca_expiry.warnings(cluster.servers)
    if others := [host.name for host in cluster.selected if host.survey and host not in hosts]:
        result.warnings.append(f"{name_hosts(others)}: not renewed, for not being a node of this cluster.")
    cluster.appoint(result)
    for host in servers:
        spec = {"action": "leaves", "access": host.record["access"], "timeout": host.settings.variables.wait_timeout}
        result.add(host.name, "rotate_servers", "leaves", Step("_rotation", spec, rehearse=True))
        result.add(host.name, "rotate_servers", "kubelet", Step("_rotation", _kubelet(host), would=KUBELET))
    if agents:
        _add_agents(result, lead, agents)
    return result


def _kubelet(host: Host) -> dict[str, object]:
    return {"action": "kubelet", "data_dir": host.record["data_dir"], "timeout": host.settings.variables.wait_timeout}


def _add_agents(result: Plan, lead: Host, agents: list[Host]) -> None:
    """Each batch gets a token of its own, so that none runs out in a large cluster."""
    base = {"access": lead.record["access"], "timeout": lead.settings.variables.wait_timeout}
    token = {"token": ("", "mint", "token")}
    result.serial = agents[0].settings.variables.serial
    result.cluster_steps["mint"] = Step("_admit", {**base, "cluster": None, "nodes": [], "mint": True})
    result.cluster_steps["revoke"] = Step("_rotation", {**base, "action": "revoke"}, inputs=token)
    for host in agents:
        step = Step("_rotation", _kubelet(host), would=KUBELET, inputs=token)
        result.add(host.name, "rotate_agents", "kubelet", step)
