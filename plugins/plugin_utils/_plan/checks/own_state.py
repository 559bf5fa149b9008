"""The lost or damaged files that a run cannot put back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._model.own_state import Remedy
from ..._formats.faults import Fault
from ..state.model import Host
from ..state.situation import Situation

FROM_SNAPSHOT = "Copy it from another server, or from pki/ in a snapshot: see docs/concepts/lost-files.md."


def faults(situation: Situation) -> Iterator[Fault]:
    # Only a member gives its keys. If there is none, another fault says why.
    givers = [node.host.survey for node in situation.membership.members or situation.nodes]
    has_keys = any(survey.ca and not survey.damaged(Remedy.COPY_FROM_SERVER) for survey in givers)
    for node in situation.nodes:
        host, survey = node.host, node.host.survey
        if not has_keys:
            yield from lost_keys(host, "and no server that was read has all of the keys")
        if not host.selected:
            continue
        yield from refusals(host)
        known = node.name in situation.view.nodes if situation.view else situation.ca
        for damage in () if host.ca or known or situation.by_token else survey.damaged(Remedy.NEW_IDENTITY):
            problem = f"{damage}, and the listed servers do not know this node. It may belong to another cluster."
            yield Fault(host.name, "", problem, "List that cluster's servers, or run reset on this host.")


def refusals(host: Host) -> list[Fault]:
    remedy = "Put it back from a backup of this host, or see docs/concepts/lost-files.md."
    damaged = host.survey.damaged(Remedy.REFUSE)
    return [Fault(host.name, "", f"{damage}, and nothing else says what it held.", remedy) for damage in damaged]


def lost_keys(host: Host, consequence: str) -> list[Fault]:
    damaged = host.survey.damaged(Remedy.COPY_FROM_SERVER)
    return [Fault(host.name, "", f"{damage}, {consequence}.", FROM_SNAPSHOT) for damage in damaged]


def warnings(hosts: Iterable[Host]) -> list[str]:
    """For hosts that this run does not repair."""
    return [
        f"{host.name}: {'; '.join(map(str, host.survey.damage))}. Run site.yml on this host."
        for host in hosts
        if host.survey.damage
    ]
