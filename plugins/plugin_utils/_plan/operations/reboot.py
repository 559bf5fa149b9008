"""The plan of reboot.yml."""

from __future__ import annotations

from ..._formats.faults import Fault, name_hosts
from ..state.model import Host, Plan, Request, Step
from ..state.recorded import Recorded

# A failure is reported for the first that is down, so causes come before their effects.
WAITED_FIRST = ("etcd", "kube-apiserver", "containerd", "balancer")


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults("slipway_serial", "slipway_drain_timeout", "slipway_wait_timeout")
    result.faults += cluster.unconfirmed(cluster.selected, "This drains and reboots hosts.")
    result.faults += [
        Fault(host.name, "", "This server could not be read.", "Bring it back, or remove it with remove_node.")
        for host in cluster.unknown_servers
    ]
    lead = cluster.working_lead(result.faults)
    if lead is None:
        return result
    hosts = [host for host in cluster.selected if cluster.belongs(host) and host.record["node_name"] in cluster.nodes]
    servers = [host for host in hosts if host in cluster.servers]
    if servers:
        result.faults += _server_faults(cluster, servers)
    if result.faults:
        return result
    if others := [host.name for host in cluster.selected if host.survey and host not in hosts]:
        result.warnings.append(f"{name_hosts(others)}: not rebooted, for not being a node of this cluster.")
    cluster.appoint(result)
    spec = {"action": "release", "access": lead.record["access"], "timeout": cluster.variables.wait_timeout}
    result.cluster_steps["release"] = Step("_reboot", spec, rehearse=True)
    result.serial = next((host.settings.variables for host in hosts if host not in servers), cluster.variables).serial
    for host in hosts:
        _add(result, cluster, host, host if host in servers else lead)
    return result


def _server_faults(cluster: Recorded, servers: list[Host]) -> list[Fault]:
    voters = {member.peer_url for member in cluster.members if not member.learner}
    if len(voters) == 2:
        problem = "etcd has two voters, and loses its quorum while either reboots."
        return [Fault(host.name, "", problem, "Add a third server, or use --limit for the agents.") for host in servers]
    return [
        Fault(host.name, "", "Its etcd or API server is not healthy.", "Run site.yml first.")
        for host in cluster.servers
        if (host in servers or host.datastore or host.record["access"]["peer_url"] in voters) and not host.serving
    ]


def _add(result: Plan, cluster: Recorded, host: Host, via: Host) -> None:
    """`via` is the server that makes the host's calls to the cluster."""
    name, variables = host.record["node_name"], host.settings.variables
    group = "reboot_servers" if via is host else "reboot_agents"
    base = {"node": name, "timeout": variables.wait_timeout}
    access, servers = via.record["access"], tuple(server.name for server in cluster.servers)
    if len(cluster.nodes) > 1:
        spec = {**base, "action": "drain", "access": access, "timeout": variables.drain_timeout}
        result.add(host.name, group, "drain", Step("_reboot", spec, would=f"cordon and drain {name}", requires=servers))
    spec = {**base, "action": "trigger", "server": access if via is host else None}
    result.add(host.name, group, "reboot", Step("_reboot", spec, would=f"reboot {host.name}"))
    proven = [component for component in cluster.expected(host) if host.state(component).proven]
    components = [component for component in dict.fromkeys((*WAITED_FIRST, *proven)) if component in proven]
    spec = {**base, "action": "settle", "data_dir": host.record["data_dir"], "components": components}
    result.add(host.name, group, "settle", Step("_reboot", spec))
    without_network = "NetworkPluginNotReady" in cluster.nodes[name]["why"]
    spec = {**base, "action": "resume", "access": access, "without_network": without_network}
    inputs = {key: (host.name, "reboot", key) for key in ("boot_id", "lease")}
    result.add(host.name, group, "resume", Step("_reboot", spec, inputs=inputs))
