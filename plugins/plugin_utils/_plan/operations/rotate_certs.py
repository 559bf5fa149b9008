"""The plan of rotate_certs.yml. It renews what the last site.yml asked for, and applies no option."""

from __future__ import annotations

from ....module_utils._model.key_steps import RenewKubeletCertificates, RenewServerCertificates, RevokeToken
from ....module_utils._model.node_steps import Admit
from ..._formats.faults import Fault, name_hosts
from ..checks import ca_expiry
from ..state import inputs
from ..state.model import Host, Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task


def plan(request: Request) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults("slipway_serial", "slipway_wait_timeout")
    result.faults += ca_expiry.faults(cluster.servers)
    lead = None if result.faults else cluster.working_lead(result.faults)
    if lead is None:
        return result
    hosts = [host for host in cluster.selected if host.record.node_name in cluster.nodes]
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
        limit = host.settings.variables.wait_timeout
        result.add(
            host, Task.RENEW_SERVER, RenewServerCertificates(host.record.access, limit), supports_check_mode=True
        )
        _add_kubelet(result, cluster.as_joined(host), token="")
    if agents:
        _add_agents(result, lead, [cluster.as_joined(host) for host in agents])
    return result


def _add_kubelet(result: Plan, host: Host, token: str) -> None:
    spec = RenewKubeletCertificates(host.record.data_dir, host.settings.variables.wait_timeout, token)
    result.add(host, Task.RENEW_KUBELET, spec, check_message="renew the kubelet's certificates, and restart it")


def _add_agents(result: Plan, lead: Host, agents: list[Host]) -> None:
    """Each batch gets a token of its own, so that none runs out in a large cluster."""
    access, limit = lead.record.access, lead.settings.variables.wait_timeout
    token = inputs.output_of(Task.MINT_TOKEN, "token")
    result.serial = agents[0].settings.variables.serial
    result.add(None, Task.MINT_TOKEN, Admit(access, limit, mint=True))
    for host in agents:
        _add_kubelet(result, host, token)
    result.add(None, Task.REVOKE_TOKEN, RevokeToken(access, limit, token))
