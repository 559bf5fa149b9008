"""What takes the place of etcd's steps when the cluster's data is in an etcd that someone else runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._model.access import Datastore
from ....module_utils._model.component import Component, Need, compare
from ....module_utils._model.etcd_steps import AttachExternalEtcd, CheckExternalEtcd
from ....module_utils._model.survey import DatastoreHealth
from ..._formats.faults import Fault, name_hosts
from ..._options.datastore import ENDPOINT, YOUR_JOB
from ..state.model import Host, Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task

KEEP_THE_KEYS = "Back up {keys} too: the data is of no use without it."


def faults(situation: Situation) -> Iterator[Fault]:
    # Skip hosts with faults: an invalid datastore-endpoint would look like an unset one.
    servers = [node for node in situation.nodes if node.host.is_server and not node.host.settings.faults]
    if not any(node.host.selected for node in servers):
        return
    built = any(node.host.survey.ca and node.host.record for node in situation.nodes)
    for node in servers:
        if bool(node[ENDPOINT]) == situation.membership.external:
            continue
        if not built:
            problem, remedy = f"{ENDPOINT} is set on some servers, and not here.", "Set it once, for the group."
        elif node[ENDPOINT]:
            problem = "This cluster has its data in etcd on the servers, and cannot move it to an external one."
            remedy = f"Remove {ENDPOINT}, or build a new cluster."
        else:
            problem = "This cluster has its data in an external etcd, and cannot move it to the servers."
            remedy = f"Set {ENDPOINT} again, or build a new cluster."
        yield node.host.fault(ENDPOINT, problem, remedy)


def check(plan: Plan, situation: Situation, node: Node) -> None:
    """Before any change, unless the survey has just found the same etcd in good order."""
    if not (node.datastore and situation.membership.external) or node.host.settings.faults:
        return
    if node.host.datastore == node.datastore and node.host.survey.datastore == DatastoreHealth():
        return
    known = {url for each in situation.servers if each.host.settled for url in each.host.datastore.endpoints}
    spec = CheckExternalEtcd(
        access=situation.access(node),
        ca=situation.keys.first_ca(situation.ca),
        may_be_empty=bool(situation.membership.bootstrap),
        known=sorted(known),
        others=_others(situation, node),
    )
    plan.add(node.host, Task.DATASTORE, spec, supports_check_mode=True, variable=node.host.settings.origin(ENDPOINT))


def _others(situation: Situation, node: Node) -> list[Datastore]:
    """Endpoints that only other servers or the records have, with each set of TLS files that may work for them."""
    stores = [each.datastore for each in situation.servers]
    stores += [each.host.datastore for each in situation.servers if each.host.settled]
    urls = sorted({url for store in stores for url in store.endpoints} - set(node.datastore.endpoints))
    if not urls:
        return []
    new, old = (replace(store, endpoints=urls) for store in (node.datastore, node.host.datastore or node.datastore))
    return [new] if new == old else [new, old]


def attach(plan: Plan, situation: Situation, node: Node, control_plane: Sequence[Component]) -> bool:
    """Returns whether the control plane may need a start that the survey does not show."""
    bootstrapped = node.host.survey.bootstrapped
    if node in situation.membership.joiners:
        plan.warnings.append(skipped([node]))
    api = next(component for component in control_plane if component.name == "kube-apiserver")
    state = node.host.state(api.name)
    stranded = compare(api, state) is Need.RESTART and not state.healthy
    if stranded or not bootstrapped or node.host.datastore != node.datastore:
        spec = AttachExternalEtcd(situation.access(node), stranded)
        check_message = "" if bootstrapped else "use the external etcd, with no member on this server"
        check_message = check_message or ("restart the API server, which is not ready" if stranded else "")
        plan.add(node.host, Task.ETCD_BOOTSTRAPPED, spec, check_message=check_message)
    return stranded or not bootstrapped


def skipped(servers: Sequence[Node]) -> str:
    names = name_hosts([node.host.name for node in servers])
    return f"{names}: the phase etcd is skipped. The cluster uses an external etcd, so no local member is added."


def notes(situation: Situation) -> list[str]:
    if not (situation.membership.external and situation.membership.bootstrap):
        return []
    return [YOUR_JOB, KEEP_THE_KEYS.format(keys=situation.servers[0].layout.keys)]


def not_ours(hosts: Sequence[Host], remedy: str) -> list[Fault]:
    """For the playbooks snapshot and restore."""
    built = [host for host in hosts if host.survey.ca]
    external = [host for host in built or hosts if (host.datastore if built else host.settings[ENDPOINT])]
    return [Fault(host.name, "", YOUR_JOB, f"{remedy} See docs/guides/external-etcd.md.") for host in external]


def status(hosts: Sequence[Host]) -> list[dict[str, Any]]:
    """Each endpoint, as each server finds it."""
    return [
        {"host": host.name, "endpoint": url, "problem": found.problem or found.silent.get(url, "")}
        for host in hosts
        if (found := host.survey.datastore)
        for url in host.datastore.endpoints
    ]
