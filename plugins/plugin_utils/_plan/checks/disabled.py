"""What follows when servers leave out the scheduler or the controller manager."""

from __future__ import annotations

from collections.abc import Iterator

from ..._formats.faults import Fault
from ..state.model import Host
from ..state.situation import Situation

SCHEDULER, MANAGER = "kube-scheduler", "kube-controller-manager"
NO_SCHEDULER = (
    "No server runs the scheduler. Until one of your own runs, new pods stay Pending: those of DNS, of addons that "
    "are waited for, and of the playbook verify."
)


def _hosts(situation: Situation) -> list[Host]:
    """The servers of which a run knows what they will be running at its end."""
    return [*(node.host for node in situation.servers), *situation.unknown_servers]


def nowhere(situation: Situation, component: str) -> bool:
    def runs(host: Host) -> bool:
        as_it_is = host.survey and not host.selected
        return component in host.survey.components if as_it_is else not host.disables(component)

    hosts = _hosts(situation)
    return any(host.selected and host.disables(component) for host in hosts) and not any(map(runs, hosts))


def faults(situation: Situation) -> Iterator[Fault]:
    selected = [host for host in _hosts(situation) if host.selected]
    if nowhere(situation, MANAGER):
        problem = "No server would run the controller manager, so no node would get certificates or a range for pods."
        yield from (host.fault("disable-controller-manager", problem, "Leave it on for one.") for host in selected)
    if nowhere(situation, SCHEDULER):
        problem = "kube-scheduler-arg has no effect, as no server runs the scheduler."
        yield from (
            host.fault("kube-scheduler-arg", problem, "Remove it.")
            for host in selected
            if host.settings["kube-scheduler-arg"]
        )


def warnings(situation: Situation) -> Iterator[str]:
    if nowhere(situation, SCHEDULER):
        yield NO_SCHEDULER
