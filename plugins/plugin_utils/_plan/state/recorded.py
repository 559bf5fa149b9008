"""The cluster as its hosts have recorded it. Operations start from this, whatever the inventory's options now say."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ....module_utils._model.cluster import ClusterView, Member, NodeSummary
from ..._export.kubeconfig import Export
from ..._formats.faults import Fault
from ..._options.variables import Variables
from .model import Host, Plan, Request


@dataclass(frozen=True)
class Recorded:
    request: Request
    # Hosts that may not be the lead.
    leaving: Collection[str] = ()

    @cached_property
    def selected(self) -> list[Host]:
        return [host for host in self.request.hosts if host.selected]

    @cached_property
    def servers(self) -> list[Host]:
        """Those that have a cluster's keys."""
        return [host for host in self.request.hosts if host.survey.ca and host.record.access]

    @cached_property
    def unknown_servers(self) -> list[Host]:
        return [host for host in self.request.hosts if host.is_server and not host.survey]

    @cached_property
    def lead(self) -> Host | None:
        return max(
            (host for host in self.servers if host.name not in self.leaving),
            key=lambda host: (bool(host.survey.cluster), bool(host.survey.members), host.settled, host.selected),
            default=None,
        )

    @property
    def view(self) -> ClusterView:
        return self.lead.survey.cluster if self.lead else ClusterView()

    @property
    def nodes(self) -> Mapping[str, NodeSummary]:
        return self.view.nodes

    @property
    def members(self) -> list[Member]:
        return list(self.lead.survey.members) if self.lead else []

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.view.settings or (self.lead.record.cluster if self.lead else {})

    @property
    def variables(self) -> Variables:
        """For what is set once for a run."""
        return (self.lead if self.lead and self.lead.selected else self.selected[0]).settings.variables

    @property
    def name(self) -> str:
        return self.settings.get("name") or self.variables.cluster_name

    def as_joined(self, host: Host) -> Host:
        """With the role that it has in the cluster, whichever group the inventory now lists it in."""
        return replace(host, role="server" if host in self.servers else "agent")

    def expected(self, host: Host) -> list[str]:
        """The components that should be running on a host."""
        idle = ("kube-proxy",) if self.settings.get("disable-kube-proxy") else ()
        return [name for name in host.survey.components if name not in idle]

    def variable_faults(self, *names: str) -> list[Fault]:
        """Of the faults in the inventory, those in the variables that an operation reads."""
        return [
            fault
            for host in self.selected
            for fault in host.settings.faults
            if fault.variable in names or fault.variable in map(host.settings.origin, names)
        ]

    def unconfirmed(self, hosts: Sequence[Host], consequence: str) -> list[Fault]:
        faults = []
        for host in hosts:
            given, remedy = host.settings.variables.confirm, f"To go ahead, add: -e slipway_confirm={self.name}"
            if given == self.name:
                continue
            if given:
                remedy = f"This cluster is named {self.name!r}, not {given!r}, so check the inventory. {remedy}"
            faults.append(Fault(host.name, "slipway_confirm", consequence, remedy))
        return faults

    def working_lead(self, faults: list[Fault]) -> Host | None:
        """The lead, if it answers. If not, `faults` says why."""
        if self.lead and self.lead.serving:
            return self.lead
        hosts = [host for host in self.request.hosts if host.is_server and host.name not in self.leaving]
        problem = "No server has a working etcd and API server." if hosts else "The inventory lists no server."
        remedy = "The playbook status shows what is down, and site.yml starts it." if hosts else "List the servers."
        faults += [Fault(host.name, "", problem, remedy) for host in hosts or self.selected]
        return None

    def appoint(self, plan: Plan) -> None:
        """The cluster's steps need one host in their play. It hands them to the lead, even outside the limit."""
        plan.lead = self.lead.name if self.lead else ""
        carrier = max(self.selected, key=lambda host: (host is self.lead, bool(host.survey)))
        plan.groups["cluster"] = list(dict.fromkeys([carrier.name, *plan.groups.get("cluster", ())]))


def export_of(host: Host, cluster: str, ca: str, urls: Sequence[str] = (), cluster_id: str = "") -> Export:
    """The kubeconfig that site.yml writes with this server's variables."""
    variables = host.settings.variables
    return Export(
        path=variables.kubeconfig,
        variable=host.settings.origin("slipway_kubeconfig"),
        cluster=cluster,
        merge=variables.merge_kubeconfig,
        context=variables.context,
        urls=list(urls),
        ca=ca,
        cluster_id=cluster_id or host.record.cluster_id,
    )
