"""The steps that cure a full etcd. They come before any that has to write to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ....module_utils._model import quotas
from ....module_utils._model.etcd_steps import CheckEtcdSpace, MakeRoomInEtcd
from ..components.stages import Components
from ..state.model import Plan
from ..state.situation import Situation
from ..state.tasks import Task
from . import node as node_steps


def add(plan: Plan, situation: Situation, wanted: Mapping[str, Components]) -> None:
    lead, members = situation.lead, situation.membership.members
    if lead is None or situation.membership.external or not lead.host.survey.bootstrapped:
        return
    full = {node.name: found for node in members if (found := node.host.survey.full_etcd)}
    # An etcd that is not running yet, as after a restore, may bring the alarm with it.
    if not full and any(node.host.survey.members for node in members):
        return
    selected = [node for node in members if node.host.name in wanted]
    for node in selected:
        etcd = wanted[node.host.name].etcd
        quota = quotas.quota_in("".join(file.content for file in etcd[0].files))
        if node.name in full and quota > full[node.name].space.quota:
            # etcd restarts alone, and no node is awaited: an API server may not start while etcd is full.
            spec = replace(node_steps.restart_spec(situation, node, etcd, ()), node="")
            plan.add(node.host, Task.ETCD_QUOTA, spec, supports_check_mode=True)
            plan.groups.setdefault("quota", []).append(node.host.name)
    if len(selected) == len(members):
        disk_free = {name: found.disk_free for name, found in full.items()}
        check_message = "compact and defragment etcd, and disarm its alarm NOSPACE if it then has room" * bool(full)
        make_room = MakeRoomInEtcd(situation.access(lead), lead.timeout, disk_free)
        plan.add(lead.host, Task.ETCD_ROOM, make_room, check_message=check_message)
    plan.add(None, Task.ETCD_SPACE_CHECK, CheckEtcdSpace(situation.access(lead)))
