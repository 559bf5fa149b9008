"""The steps around one host's reboot. Those that call the API run on a server that is up."""

from __future__ import annotations

import contextlib

from .._base import files
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import BOOT_ID, Layout
from .._base.waiting import wait_for
from .._components import converge, installed, prerequisites
from .._components.guard import guarded, insist_on_room
from .._etcd.client import Etcd
from .._etcd.cluster_lock import server_turn
from .._host import resources
from .._kube import draining, nodes
from .._kube.access import admin_api, patiently
from .._model.reboot_steps import (
    CheckBeforeReboot,
    DrainForReboot,
    Reboot,
    ResumeAfterReboot,
    UncordonLeftovers,
    WaitAfterReboot,
)
from .rolling_restart import API_SERVER, API_UNIT, STEADY

PURPOSE = "reboot"


def release(spec: UncordonLeftovers, check_mode: bool) -> Outcome:
    """Uncordon what an interrupted run left, so that the drains of this one have room."""
    api, outcome = admin_api(spec.access), Outcome()

    def work() -> None:
        for node in api.items("/api/v1/nodes"):
            if draining.cordoned_by(node) == PURPOSE and nodes.summary(node).ready:
                if check_mode:
                    outcome.change(f"uncordon {node['metadata']['name']}")
                else:
                    draining.uncordon(api, node["metadata"]["name"], PURPOSE, outcome)

    patiently("the API", work, spec.timeout)
    return outcome


def drain(spec: DrainForReboot, check_mode: bool) -> Outcome:
    outcome = Outcome()
    draining.drain(admin_api(spec.access), [spec.node], PURPOSE, spec.timeout, outcome, returning=True)
    return outcome


def check(spec: CheckBeforeReboot, check_mode: bool) -> Outcome:
    """Whether all that runs now could start again. It comes before the drain, so that a refusal moves no pod."""
    layout = Layout(spec.data_dir)
    components = [good for name in installed.names(layout) if (good := installed.last_healthy(layout, name))]
    prerequisites.insist_on_files(layout, components)
    insist_on_room(prerequisites.room(layout, components))
    return Outcome()


def trigger(spec: Reboot, check_mode: bool) -> Outcome:
    output = {"boot_id": (files.read_text(BOOT_ID) or "").strip(), "lease": ""}
    if spec.if_needed and not resources.wants_reboot():
        return Outcome(output=output)
    access = spec.server
    if not access:
        with guarded() as guard:
            guard.reboot()
        return Outcome(["reboot"], output=output)
    try:
        with guarded(turn=server_turn(access, spec.timeout, linger=True)) as guard:
            output["lease"] = guard.turn.lease if guard.turn else ""
            guard.stop(API_UNIT)
            guard.reboot()
    except (SlipwayError, OSError):
        draining.give_back(admin_api(access), [spec.node], PURPOSE)
        raise
    return Outcome(["stop the API server", "reboot"], output=output)


def settle(spec: WaitAfterReboot, check_mode: bool) -> Outcome:
    layout = Layout(spec.data_dir)
    for name in spec.components:
        component = installed.manifest(layout, name)
        if component:
            converge.await_health(component, spec.timeout, STEADY if name == API_SERVER else 0)
    return Outcome()


def resume(spec: ResumeAfterReboot, check_mode: bool) -> Outcome:
    api, name, outcome = admin_api(spec.access), spec.node, Outcome()

    def problem() -> str:
        node = api.get(draining.node_path(name))
        summary = nodes.summary(node) if node else None
        if not summary or summary.boot_id != spec.boot_id:
            return "its kubelet has not reported since the reboot"
        as_before = spec.without_network and "NetworkPluginNotReady" in summary.why
        return "" if summary.ready or as_before else summary.why

    try:
        wait_for(f"Node {name} to be Ready", problem, spec.timeout, pause=0.5)
    except SlipwayError as error:
        raise SlipwayError(f"{error} It stays cordoned. See `journalctl -u slipway-kubelet` there.") from None
    if spec.lease:
        # The lock goes with its lease. If that has expired, the lock is free or another run's.
        with contextlib.suppress(SlipwayError):
            Etcd.of(spec.access).call("lease", "revoke", spec.lease)
    patiently("the API", lambda: draining.uncordon(api, name, PURPOSE, outcome), spec.timeout)
    return outcome
