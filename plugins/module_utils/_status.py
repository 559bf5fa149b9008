"""What only etcd's members can say of themselves."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._errors import SlipwayError
from ._etcd import Etcd, Member
from ._outcome import Outcome


def members(spec: dict[str, Any], check_mode: bool) -> Outcome:
    etcd = Etcd.of(spec["access"])
    listed = [Member(**entry) for entry in spec["members"]]
    with ThreadPoolExecutor(len(listed)) as pool:
        states = pool.map(lambda member: _state(etcd, member), listed)
        return Outcome(output={member.peer_url: state for member, state in zip(listed, states)})


def _state(etcd: Etcd, member: Member) -> dict[str, bool]:
    try:
        status = etcd.at(member.client_url).ask("endpoint", "status")[0]["Status"] if member.client_url else None
    except SlipwayError:
        status = None
    if status is None:
        return {"healthy": False, "leader": False}
    return {"healthy": member.learner or etcd.healthy(member), "leader": f"{status.get('leader', 0):x}" == member.id}
