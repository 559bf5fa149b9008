"""Replaces kubeadm's kubelet and control plane on one host with Slipway's, while the pods go on running."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base import files, paths, systemd
from .._base.errors import SlipwayError, describe
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.waiting import wait_for
from .._components import converge, installed, work_checks
from .._components.guard import SMALL_FILES, Guard, guarded
from .._etcd.cluster_lock import server_turn
from .._kube.access import patiently
from .._kube.api import Api
from .._model import stored
from .._model.adoption import BEFORE, COPIED, KUBELET_UNIT, MANIFESTS, SWITCHED, SWITCHING, Progress, TakeOver
from .._model.component_steps import StartComponents, WaitForComponents
from .._model.key_steps import Leaf
from .._pki import pem
from . import kubeadm_files, reading, way_back

# An API server closes its port at once, and then waits a minute for its watches. etcd hands on its leadership first.
PATIENCE = {"kube-apiserver": 2.0}
USUAL_PATIENCE = 30.0
# A kubelet that starts takes its pods for not Ready until it has probed them, and needs a moment to say so.
STEADY = 4.0

Pod = Mapping[str, Any]


def take_over(spec: TakeOver, check_mode: bool) -> Outcome:
    layout = Layout(spec.data_dir)
    progress = stored.read(Progress, layout.adoption)
    if progress is None:
        raise SlipwayError("kubeadm's files have not been copied on this host. Run again.")
    if progress.stage == SWITCHED:
        return Outcome()
    # A server whose turn was cut off may be down, and the others are then better off with it back.
    turn = server_turn(spec.server, spec.timeout) if spec.server and progress.stage == COPIED else None
    with guarded(room=dict.fromkeys((layout.data, BEFORE), SMALL_FILES), turn=turn) as guard:
        if progress.stage == COPIED:
            files.write(layout.node_ca, spec.ca, 0o644)
            progress = _planned(spec, layout)
            guard.confirm()
            stored.write(layout.adoption, progress)
        try:
            _switch(spec, layout, progress, guard.without_turn())
        except Exception as error:  # A fault in Slipway itself must not leave the host down either.
            raise SlipwayError(f"{describe(error)}\n{_gone_back(layout, progress, spec.timeout)}") from None
        stored.write(layout.adoption, replace(progress, stage=SWITCHED))
    return Outcome([f"take over from kubeadm, whose files are now in {BEFORE}"])


def _gone_back(layout: Layout, progress: Progress, limit: float) -> str:
    try:
        way_back.go_back(layout, progress, limit)
    except (SlipwayError, OSError) as error:
        return f"Going back to kubeadm's files failed too. {describe(error)} See docs/guides/adoption.md."
    return "This host runs on kubeadm's files again. Correct the fault, and run the playbook adopt again."


def _pods(api: Api, node: str) -> list[dict[str, Any]]:
    """Without kubeadm's control plane."""
    pods = api.items(f"/api/v1/pods?fieldSelector=spec.nodeName%3D{node}")
    static = {f"{name}-{node}" for name in ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")}
    return [pod for pod in pods if not (pod["metadata"]["namespace"] == "kube-system" and _name(pod) in static)]


def _name(pod: Pod) -> str:
    return str(pod["metadata"]["name"])


def _is_ready(pod: Pod) -> bool:
    return any((each["type"], each["status"]) == ("Ready", "True") for each in pod["status"].get("conditions", ()))


def _planned(spec: TakeOver, layout: Layout) -> Progress:
    api = Api(spec.api_url, layout.node_ca, paths.KUBELET_CLIENT)
    pods = patiently("the API", lambda: _pods(api, spec.node), spec.timeout)
    mounted = [
        each["hostPath"]["path"] for pod in pods for each in pod["spec"].get("volumes", ()) if "hostPath" in each
    ]
    manifests = [path for path in spec.paths if os.path.dirname(path) == MANIFESTS]
    listed = [*manifests, *kubeadm_files.unused(spec.paths, [*spec.in_use, *mounted]), paths.KUBELET_SERVING]
    return Progress(
        stage=SWITCHING,
        found=spec.found,
        paths=[path for path in dict.fromkeys([kubeadm_files.UNIT_FILE, *listed]) if os.path.lexists(path)],
        etcd_directory=spec.etcd_directory,
        ready_pods=[pod["metadata"]["uid"] for pod in pods if _is_ready(pod)],
        api_url=spec.api_url,
    )


def _switch(spec: TakeOver, layout: Layout, progress: Progress, guard: Guard) -> None:
    files.write(layout.node_ca, spec.ca, 0o644)
    files.write_json(layout.known_servers, spec.servers)
    if spec.server and not spec.encrypts:
        files.write_json(layout.adoption_encryption, only_decrypting(files.read_text(layout.key("encryption.json"))))
    guard.disable(KUBELET_UNIT)
    guard.stop(KUBELET_UNIT)
    kubeadm_files.set_aside(progress.paths)
    # Masked, it stays off at a reboot, and when its package is upgraded.
    files.link(kubeadm_files.UNIT_FILE, os.devnull)
    systemd.reload()
    if spec.serving:
        _sign_serving(layout, spec.serving)
    for argv in spec.programs:
        _end(argv)
    if spec.etcd_directory:
        kubeadm_files.move_data(f"{spec.etcd_directory}/member", f"{layout.etcd}/member")
        files.write_json(layout.member, {"id": spec.member_id})
    if spec.server:
        files.write(layout.bootstrapped, paths.BOOTSTRAPPED_TEXT)
    started = time.time()
    converge.start(StartComponents(layout.data, spec.components, spec.timeout), False)
    converge.wait(WaitForComponents(layout.data, spec.components, spec.timeout), False)
    _await_work(spec, layout, progress, started)
    # kube-proxy starts by itself at the end. Without this, site.yml would take its record for lost.
    for component in spec.components:
        if component.disabled:
            installed.mark_healthy(layout, component)


def only_decrypting(text: str | None) -> dict[str, Any]:
    """The same keys, with Secrets still written plain. So API servers can begin to encrypt one at a time."""
    document: dict[str, Any] = json.loads(text or "")
    document["resources"][0]["providers"].reverse()
    return document


def _sign_serving(layout: Layout, leaf: Leaf) -> None:
    """Asked for, it might come from a controller manager of kubeadm's, which signs with the cluster's own CA."""
    # Agents have no `cryptography`.
    from .._cluster import identity

    identity.sign_own(layout, leaf, serving=True)


def _end(argv: Sequence[str]) -> None:
    """The kubelet is stopped, so it starts no other. Its successor clears away what is left of the pod."""

    def running() -> list[int]:
        return [int(pid) for pid in os.listdir("/proc") if pid.isdecimal() and reading.command_line(pid) == list(argv)]

    def problem() -> str:
        # A process gives up its command line before its ports and files.
        return "it still runs" * any(os.path.exists(f"/proc/{pid}") for pid in pids)

    name, pids = os.path.basename(argv[0]), running()
    _signal(pids, signal.SIGTERM)
    try:
        wait_for(f"kubeadm's {name} to end", problem, PATIENCE.get(name, USUAL_PATIENCE), pause=0.05)
    except SlipwayError:
        _signal(running(), signal.SIGKILL)
        wait_for(f"kubeadm's {name} to end", problem, USUAL_PATIENCE, pause=0.05)


def _signal(pids: Sequence[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def _await_work(spec: TakeOver, layout: Layout, progress: Progress, started: float) -> None:
    api = Api(spec.balancer_url, layout.node_ca, paths.KUBELET_CLIENT)
    wait_for(f"Node {spec.node} to be Ready", lambda: work_checks.node_problem(api, spec.node, started), spec.timeout)
    signers = ("", pem.key_id(spec.ca.encode()))
    wait_for(
        "the kubelet's serving certificate",
        lambda: "the kubelets' CA has not signed one" * (pem.issuer_id(paths.KUBELET_SERVING) in signers),
        spec.timeout,
    )
    calm_since = time.monotonic()

    def problem() -> str:
        nonlocal calm_since
        for pod in _pods(api, spec.node):
            ending = pod["metadata"].get("deletionTimestamp") or pod["status"].get("phase") in ("Succeeded", "Failed")
            if pod["metadata"]["uid"] in progress.ready_pods and not (ending or _is_ready(pod)):
                calm_since = time.monotonic()
                return f"{pod['metadata']['namespace']}/{_name(pod)} is not"
        return "" if time.monotonic() - calm_since >= STEADY else f"they have not been for {STEADY:g} s"

    wait_for("the node's pods to be Ready again", problem, spec.timeout, pause=0.5)
