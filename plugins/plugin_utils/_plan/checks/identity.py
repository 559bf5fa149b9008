"""The check that every playbook passes first: the hosts, the inventory and the variables name one cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ....module_utils._base.paths import RESTORE_UNDER_WAY
from ..._formats.faults import Fault, name_hosts
from ..._options.variables import Variables
from ..state import identity
from ..state.model import Host, Request

SEPARATE = "Give each cluster its own inventory. To move a host, first run reset on it, with --limit."
ONE_AT_A_TIME = "Give each cluster its own inventory, or reset one at a time with --limit."
NAME = "slipway_cluster_name"
ID_SHOWN = 12


def faults(request: Request) -> list[Fault]:
    """For a playbook that applies no option. It may be run without the variable that names the cluster."""
    named = [host for host in request.hosts if host.settings.variables.cluster_name != Variables.cluster_name]
    return _mixed(request.hosts, SEPARATE) or _misnamed(request.hosts, named)


def site_faults(request: Request) -> list[Fault]:
    return _mixed(request.hosts, SEPARATE) or _misnamed(request.hosts, request.hosts)


def reset_faults(request: Request) -> list[Fault]:
    """reset is the way to take a host out of another cluster, so only the hosts that it would reset count."""
    return _mixed([host for host in request.hosts if host.selected and host.record], ONE_AT_A_TIME)


def restore_faults(request: Request, snapshot: str | None) -> list[Fault]:
    """`snapshot` is the ID of the snapshot's cluster, or None while the snapshot has not been opened.

    A restore may take over the servers of another cluster, while the snapshot's own agents wait for it.
    """
    found, servers = identity.clusters(request.hosts), [host for host in request.hosts if host.is_server]
    agents_only = [key for key, hosts in found.items() if not any(host.is_server for host in hosts)]
    # A restore that was cut off has already set the servers' keys aside.
    resumed = any(host.survey.restore and host.survey.restore.state == RESTORE_UNDER_WAY for host in servers)
    takes_over = len(found) == 2 and (len(agents_only) == 1 or (resumed and bool(agents_only)))
    if takes_over and (snapshot is None or snapshot in agents_only):
        return _copies(servers, SEPARATE)
    return _mixed(request.hosts, SEPARATE)


def _mixed(hosts: Sequence[Host], remedy: str) -> list[Fault]:
    found = identity.clusters(hosts)
    if len(found) < 2:
        return _copies(hosts, remedy)
    return [fault for key in found for fault in _of_one(key, found, remedy)]


def _of_one(key: str, found: Mapping[str, Sequence[Host]], remedy: str) -> list[Fault]:
    own = found[key]
    name = next(iter(_recorded_names(own)), "")
    label = f"the cluster {name!r}" if name else "a cluster"
    servers = [] if any(host.is_server for host in own) else sorted(own[0].survey.known_servers)
    where = f", whose servers are at {name_hosts(servers)}" if servers else ""
    subject = "They belong" if len(own) > 1 else "It belongs"
    problem = (
        f"{subject} to {label} with the ID {key[:ID_SHOWN]}{where}. "
        f"The hosts of this run belong to {len(found)} different clusters."
    )
    return [Fault(host.name, "", problem, remedy) for host in own]


def _copies(hosts: Sequence[Host], remedy: str) -> list[Fault]:
    """A snapshot that is restored to other hosts takes its ID along, so only etcd tells the copy from the original."""
    running = [host for host in hosts if host.survey.members]
    members = [{member.id for member in host.survey.members} for host in running]
    if all(each & members[0] for each in members):
        return []
    return [
        Fault(
            host.name,
            "",
            f"Its etcd has the members {name_hosts(sorted(member.label for member in host.survey.members))}. The "
            "servers of this run belong to different clusters with one ID, as after a restore to other hosts.",
            remedy,
        )
        for host in running
    ]


def _recorded_names(hosts: Sequence[Host]) -> list[str]:
    """The API's first. They differ only while a restore or a change of name is unfinished."""
    settings = [
        *(host.survey.cluster.settings for host in hosts),
        *(host.record.cluster for host in hosts if host.settled),
        *(host.survey.discovery.cluster.settings for host in hosts),
    ]
    return [each["name"] for each in settings if each.get("name")]


def _misnamed(hosts: Sequence[Host], compared: Sequence[Host]) -> list[Fault]:
    """Another name than the cluster's is the sign of a wrong or forgotten variables file."""
    names = _recorded_names(hosts)
    return [
        Fault(
            host.name,
            NAME,
            f"This cluster is named {names[0]!r}, but the variables are for one named {variables.cluster_name!r}.",
            "Check the inventory, and look for a variables file that is wrong or left out. "
            f"To rename the cluster, run site.yml with: -e slipway_confirm={names[0]}",
        )
        for host in (compared if names else ())
        if host.is_server
        and host.survey
        and not {(variables := host.settings.variables).cluster_name, variables.confirm} & set(names)
    ]
