"""This server's place in etcd: the end of a bootstrap, and the steps of a join."""

from __future__ import annotations

import os
import time

from .._base import files, paths, systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.waiting import PermanentError, wait_for
from .._components import converge, installed
from .._components.guard import SMALL_FILES, guarded
from .._components.health_checks import has_wal
from .._etcd.client import Etcd
from .._etcd.cluster_lock import Lock, cluster_lock
from .._model.cluster import Member
from .._model.component import Component, Need
from .._model.etcd_steps import AnnounceLearner, FinishBootstrap, PromoteMember
from . import etcd_files

UNIT, API_UNIT = "slipway-etcd.service", "slipway-kube-apiserver.service"


def set_data_aside(layout: Layout, outcome: Outcome) -> None:
    systemd.stop(UNIT)
    if os.path.isdir(f"{layout.etcd}/member"):
        outcome.change(f"set etcd's old data aside in {files.set_aside(layout.etcd)}")


def announce(spec: AnnounceLearner, check_mode: bool) -> Outcome:
    """Make this server a learner, or find that it already is a member. Gives etcd's `initial-cluster`."""
    access, outcome = spec.access, Outcome()
    etcd, layout = Etcd.of(access), access.layout
    with cluster_lock(etcd, access.node_name, spec.timeout) as lock:
        members = etcd.members()
        # Another run may have made this server a member again since the survey.
        damaged = spec.lost_files and has_wal(layout.wal) and etcd_files.lost(layout)
        if damaged or not _resumable(layout, members, access.peer_url):
            members = _enter_anew(etcd, lock, spec, outcome)
    names = {member.peer_url: member.name or member.id for member in members}
    names[access.peer_url] = access.node_name
    outcome.output["initial_cluster"] = ",".join(f"{name}={url}" for url, name in sorted(names.items()))
    return outcome


def _resumable(layout: Layout, members: list[Member], peer_url: str) -> bool:
    mine = next((member for member in members if member.peer_url == peer_url), None)
    if mine is None:
        return False
    recorded = files.read_whole_json(layout.member, {}).get("id")
    if has_wal(layout.wal):
        return recorded == mine.id if recorded else not mine.learner and os.path.exists(layout.bootstrapped)
    return recorded == mine.id and not mine.name


def _leave(layout: Layout, lock: Lock, outcome: Outcome) -> None:
    with guarded([API_UNIT], room={layout.data: SMALL_FILES}) as guard:
        # An etcd that has lost a file may still serve. Its API server goes first, or its clients' requests would hang.
        serving = all(unit.active for unit in systemd.units([UNIT, API_UNIT]).values())
        if serving:
            lock.confirm()
            guard.stop(API_UNIT)
        # Keys without a bootstrap record mean a bootstrapped cluster, so remove the record before the marker.
        for path in (layout.bootstrap, layout.bootstrapped):
            files.remove(path)
        set_data_aside(layout, outcome)
        # Its start conditions hold it back until this server is a member again.
        systemd.start([API_UNIT] if serving else [])


def _enter_anew(etcd: Etcd, lock: Lock, spec: AnnounceLearner, outcome: Outcome) -> list[Member]:
    access = spec.access
    layout = access.layout
    _leave(layout, lock, outcome)
    without_data = [[access.node_name, access.peer_url], *spec.also_stale]
    entered: list[Member] = []

    def enter() -> str:
        lock.confirm()
        for member in etcd.members():
            stale = any(member.name == name or member.peer_url == url for name, url in without_data)
            if not (stale or member.learner):
                continue
            if etcd.answers(member):
                if member.name == access.node_name or member.peer_url == access.peer_url:
                    raise PermanentError(
                        f"A running etcd member already has the name or address of this server: {member.label} at "
                        f"{member.peer_url}. Set another node-name or node-ip, or remove that one with remove_node."
                    )
                continue
            etcd.call("member", "remove", member.id)
            outcome.change(f"drop the stale member {member.label}")
        down = [member.label for member in etcd.members() if not member.learner and not etcd.healthy(member)]
        if down:
            return f"{', '.join(down)} is not healthy. Bring it back, or remove it with remove_node"
        identifier, entered[:] = etcd.add_learner(access.node_name, access.peer_url)
        files.write_json(layout.member, {"id": identifier})
        return ""

    wait_for("etcd to accept a learner", enter, spec.timeout, pause=1)
    outcome.change(f"announce {access.peer_url} as a learner")
    return entered


def promote(spec: PromoteMember, check_mode: bool) -> Outcome:
    access, outcome = spec.access, Outcome()
    etcd, component = Etcd.of(access), spec.component
    started = time.monotonic()

    def vote() -> str:
        mine = next((member for member in etcd.members() if member.peer_url == access.peer_url), None)
        if mine is None:
            raise PermanentError("This server is no longer a member of etcd. Run again.")
        if not mine.learner:
            return ""
        if systemd.unit(UNIT).restarts >= converge.CRASHES and time.monotonic() - started > 10:
            raise PermanentError(f"{UNIT} keeps exiting.")
        if not etcd.answers(mine):
            return f"it does not answer, or the other servers cannot reach {access.peer_url}"
        with cluster_lock(etcd, access.node_name, spec.timeout):
            etcd.call("member", "promote", mine.id)
        outcome.change(f"promote {access.node_name} to a voting member")
        return ""

    try:
        wait_for("the new etcd member to catch up", vote, spec.timeout, pause=0.5)
    except SlipwayError as error:
        raise SlipwayError(
            f"{error} It has no vote yet, so the cluster is unharmed, and the next run resumes. "
            f"The end of its log:\n{converge.log_of(component)}"
        ) from None
    _settle(access.layout, component, spec.timeout, outcome)
    return outcome


def finish_bootstrap(spec: FinishBootstrap, check_mode: bool) -> Outcome:
    """Wait until every initial member has started, then record that this cluster is never to be bootstrapped again."""
    access, outcome = spec.access, Outcome()
    etcd, component = Etcd.of(access), spec.component
    converge.await_health(component, spec.timeout)

    members: list[Member] = []

    def absent() -> str:
        members[:] = etcd.members()
        missing = [member.label for member in members if not member.learner and not member.client_url]
        return f"{', '.join(missing)} has not started" if missing else ""

    wait_for("all initial members of etcd", absent, spec.timeout)
    for member in members:
        if member.peer_url == access.peer_url:
            files.write_json(etcd.layout.member, {"id": member.id})
    _settle(access.layout, component, spec.timeout, outcome)
    return outcome


def _settle(layout: Layout, component: Component, limit: float, outcome: Outcome) -> None:
    converge.await_health(component, limit)
    if converge.needs(layout, [component])[0][1] is not Need.RESTART:
        for file in component.files:
            # Unlike a repair, this also replaces the lines that only a first start needs.
            files.write(file.path, file.content, file.mode)
        installed.mark_healthy(layout, component)
    if files.write(layout.bootstrapped, paths.BOOTSTRAPPED_TEXT):
        outcome.change("record that the cluster has been bootstrapped")
