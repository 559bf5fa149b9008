"""The steps around one host's reboot. Those that call the API run on a server that is up."""

from __future__ import annotations

import contextlib
from typing import Any

from . import _converge, _drain, _files, _installed, _nodes, _systemd
from ._access import admin_api, patiently
from ._cluster_lock import KEY, server_turn
from ._errors import SlipwayError
from ._etcd import Etcd
from ._layout import Layout
from ._outcome import Outcome
from ._process import run
from ._roll import API_SERVER, STEADY
from ._waiting import wait_for

PURPOSE = "reboot"
BOOT_ID = "/proc/sys/kernel/random/boot_id"
API_UNIT = f"slipway-{API_SERVER}.service"
# The delay lets this step answer before its connection ends.
TRIGGER = ("systemd-run", "--collect", "--on-active=2", "--timer-property=AccuracySec=100ms", "systemctl", "reboot")


def release(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """Uncordon what an interrupted run left, so that the drains of this one have room."""
    api, outcome = admin_api(spec["access"]), Outcome()

    def work() -> None:
        for node in api.items("/api/v1/nodes"):
            if _drain.cordoned_by(node) == PURPOSE and _nodes.summary(node)["ready"]:
                if check_mode:
                    outcome.change(f"uncordon {node['metadata']['name']}")
                else:
                    _drain.uncordon(api, node["metadata"]["name"], PURPOSE, outcome)

    patiently("the API", work, spec["timeout"])
    return outcome


def drain(spec: dict[str, Any], check_mode: bool) -> Outcome:
    outcome = Outcome()
    _drain.drain(admin_api(spec["access"]), [spec["node"]], PURPOSE, spec["timeout"], outcome, returning=True)
    return outcome


def trigger(spec: dict[str, Any], check_mode: bool) -> Outcome:
    output = {"boot_id": (_files.read_text(BOOT_ID) or "").strip(), "lease": ""}
    access = spec["server"]
    if not access:
        run(TRIGGER)
        return Outcome(["reboot"], output=output)
    try:
        with server_turn(access, spec["timeout"], linger=True):
            output["lease"] = f"{Etcd.of(access).ask('get', KEY)['kvs'][0]['lease']:x}"
            _systemd.stop(API_UNIT)
            run(TRIGGER)
    except SlipwayError:
        if not _systemd.unit(API_UNIT).active:
            _systemd.start([API_UNIT])
        _drain.give_back(admin_api(access), [spec["node"]], PURPOSE)
        raise
    return Outcome(["stop the API server", "reboot"], output=output)


def settle(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout = Layout(spec["data_dir"])
    for name in spec["components"]:
        component = _installed.manifest(layout, name)
        if component:
            _converge.await_health(component, spec["timeout"], STEADY if name == API_SERVER else 0)
    return Outcome()


def resume(spec: dict[str, Any], check_mode: bool) -> Outcome:
    api, name, outcome = admin_api(spec["access"]), spec["node"], Outcome()

    def problem() -> str:
        node = api.get(_drain.node_path(name))
        summary = _nodes.summary(node) if node else None
        if not summary or summary["boot_id"] != spec["boot_id"]:
            return "its kubelet has not reported since the reboot"
        as_before = spec["without_network"] and "NetworkPluginNotReady" in summary["why"]
        return "" if summary["ready"] or as_before else summary["why"]

    try:
        wait_for(f"Node {name} to be Ready", problem, spec["timeout"], pause=0.5)
    except SlipwayError as error:
        raise SlipwayError(f"{error} It stays cordoned. See `journalctl -u slipway-kubelet` there.") from None
    if spec["lease"]:
        # The lock goes with its lease. If that has expired, the lock is free or another run's.
        with contextlib.suppress(SlipwayError):
            Etcd.of(spec["access"]).call("lease", "revoke", spec["lease"])
    patiently("the API", lambda: _drain.uncordon(api, name, PURPOSE, outcome), spec["timeout"])
    return outcome
