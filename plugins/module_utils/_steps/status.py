"""What a survey leaves out: how etcd's members are, and how the snapshots go."""

from __future__ import annotations

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._base import systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.process import run
from .._diagnosis.host import snapshot_is_late
from .._etcd import space
from .._etcd.client import Etcd
from .._model import quotas
from .._model.cluster import Member
from .._model.status_steps import ReadMembers, ReadSnapshots

SNAPSHOT_UNIT = "slipway-snapshot.service"


def members(spec: ReadMembers, check_mode: bool) -> Outcome:
    etcd = Etcd.of(spec.access)
    listed = spec.members
    with ThreadPoolExecutor(len(listed)) as pool:
        states = pool.map(lambda member: _state(etcd, member), listed)
        return Outcome(output={member.peer_url: state for member, state in zip(listed, states)})


def _state(etcd: Etcd, member: Member) -> dict[str, Any]:
    try:
        status = etcd.at(member.client_url).ask("endpoint", "status")[0]["Status"] if member.client_url else None
        own = space.of_member(etcd, member.client_url) if status else None
    except SlipwayError:
        status = own = None
    if status is None or own is None:
        return {"healthy": False, "leader": False}
    alarms = sorted(set(re.findall(r"alarm:(\w+)", " ".join(status.get("errors", ())))))
    return {
        "healthy": not alarms and (member.learner or etcd.healthy(member)),
        "leader": own.leader,
        "size": own.size,
        "size_in_use": own.in_use,
        "quota": None if own.quota == quotas.NO_QUOTA else own.quota,
        "alarms": alarms,
    }


def snapshots(spec: ReadSnapshots, check_mode: bool) -> Outcome:
    directory = spec.directory
    found: dict[str, Any] = {}
    pattern = re.compile(rf".+-{re.escape(spec.node_name)}-(\d{{1,11}})\.tar(\.gz)?")
    names = os.listdir(directory) if os.path.isdir(directory) else []
    taken = [(int(match[1]), name) for name in names if (match := pattern.fullmatch(name))]
    if taken:
        when, name = max(taken)
        found.update(path=f"{directory}/{name}", taken=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when)))
    found["late"] = snapshot_is_late(max(taken)[0] if taken else 0)
    if run(["systemctl", "is-failed", "--quiet", SNAPSHOT_UNIT], check=False).returncode == 0:
        found["failure"] = systemd.last_lines(SNAPSHOT_UNIT, [systemd.unit(SNAPSHOT_UNIT).invocation], 3)
    return Outcome(output=found)
