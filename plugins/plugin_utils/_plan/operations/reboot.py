"""The plan of reboot.yml."""

from __future__ import annotations

from ....module_utils._model.reboot_steps import (
    DrainForReboot,
    Reboot,
    ResumeAfterReboot,
    UncordonLeftovers,
    WaitAfterReboot,
)
from ..._formats import tasks_file
from ..._formats.faults import Fault, name_hosts
from ..state import inputs
from ..state.controller_steps import ModuleCall
from ..state.model import Host, Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task

# A failure is reported for the first that is down, so causes come before their effects.
WAITED_FIRST = ("etcd", "kube-apiserver", "containerd", "balancer")
READ = [f"slipway_{name}" for name in ("serial", "drain_timeout", "wait_timeout", "reboot_tasks", "reboot_if_needed")]


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults(*READ)
    result.faults += [
        host.fault("slipway_reboot_tasks", problem, "Give the path of a file with a list of tasks.")
        for host in cluster.selected
        if (problem := tasks_file.problem(host.settings.variables.reboot_tasks))
    ]
    result.faults += cluster.unconfirmed(cluster.selected, "This drains and reboots hosts.")
    result.faults += [
        Fault(host.name, "", "This server could not be read.", "Bring it back, or remove it with remove_node.")
        for host in cluster.unknown_servers
    ]
    lead = cluster.working_lead(result.faults)
    if lead is None:
        return result
    hosts = [host for host in cluster.selected if host.record.node_name in cluster.nodes]
    others = [host.name for host in cluster.selected if host.survey and host not in hosts]
    hosts = list(filter(_has_work, hosts))
    servers = [host for host in hosts if host in cluster.servers]
    if servers:
        result.faults += _server_faults(cluster, servers)
    if result.faults:
        return result
    if others:
        result.warnings.append(f"{name_hosts(others)}: not rebooted, for not being a node of this cluster.")
    cluster.appoint(result)
    spec = UncordonLeftovers(lead.record.access, cluster.variables.wait_timeout)
    result.add(None, Task.REBOOT_RELEASE, spec, supports_check_mode=True)
    result.serial = next((host.settings.variables for host in hosts if host not in servers), cluster.variables).serial
    for host in hosts:
        _add(result, cluster, host, host if host in servers else lead)
    result.summary["success"] = "Each host is back in service." if hosts else "No host asks for a reboot."
    return result


def _has_work(host: Host) -> bool:
    """With tasks, it shows only after them whether the host asks for a reboot."""
    variables = host.settings.variables
    return bool(variables.reboot_tasks) or host.survey.resources.wants_reboot or not variables.reboot_if_needed


def _server_faults(cluster: Recorded, servers: list[Host]) -> list[Fault]:
    voters = {member.peer_url for member in cluster.members if not member.learner}
    if len(voters) == 2:
        problem = "etcd has two voters, and loses its quorum while either reboots."
        return [Fault(host.name, "", problem, "Add a third server, or use --limit for the agents.") for host in servers]
    return [
        Fault(host.name, "", "Its etcd or API server is not healthy.", "Run site.yml first.")
        for host in cluster.servers
        if (host in servers or host.datastore or host.record.access.peer_url in voters) and not host.serving
    ]


def _add(result: Plan, cluster: Recorded, host: Host, via: Host) -> None:
    """`via` is the server that makes the host's calls to the cluster."""
    host, access = cluster.as_joined(host), via.record.access
    name, limit = host.record.node_name, host.settings.variables.wait_timeout
    if len(cluster.nodes) > 1:
        drain = DrainForReboot(access, name, host.settings.variables.drain_timeout)
        servers = tuple(server.name for server in cluster.servers)
        result.add(host, Task.REBOOT_DRAIN, drain, check_message=f"cordon and drain {name}", requires=servers)
    variables = host.settings.variables
    if variables.reboot_tasks:
        result.add(host, Task.REBOOT_TASKS, ModuleCall({"file": variables.reboot_tasks}), supports_check_mode=True)
    reboot = Reboot(access if host.is_server else None, name, limit, variables.reboot_if_needed)
    unsure = variables.reboot_if_needed and not host.survey.resources.wants_reboot
    result.add(host, Task.REBOOT, reboot, check_message=f"reboot {host.name}{', if it then asks for that' * unsure}")
    known_good = [component for component in cluster.expected(host) if host.state(component).last_healthy]
    components = [component for component in dict.fromkeys((*WAITED_FIRST, *known_good)) if component in known_good]
    result.add(host, Task.REBOOT_WAIT, WaitAfterReboot(host.record.data_dir, components, limit))
    resume = ResumeAfterReboot(
        access=access,
        node=name,
        timeout=limit,
        without_network="NetworkPluginNotReady" in cluster.nodes[name].why,
        boot_id=inputs.output_of(Task.REBOOT, "boot_id", host.name),
        lease=inputs.output_of(Task.REBOOT, "lease", host.name),
    )
    result.add(host, Task.REBOOT_RESUME, resume)
