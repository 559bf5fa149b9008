"""How the packaged components are doing, for site.yml, status and verify."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from .._base.paths import CONFIG_MAPS
from .._kube.rivals import RIVALS
from .._model.packaged import LABEL, METRICS_SERVER, TRAEFIK, Packaged
from . import crashes, readiness, record
from .client import Client
from .objects import Object, dig

WORKLOADS = (TRAEFIK, METRICS_SERVER)
TRAEFIK_SERVICE = f"/api/v1/namespaces/kube-system/services/{TRAEFIK}"
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
LONGEST_DETAIL = 300


class State(str, Enum):
    OFF = "off"
    RUNNING = "running"
    # Its program runs, and is not ready yet.
    STARTED = "not ready"
    STARTING = "starting"
    NO_IMAGE = "no image"
    UNSCHEDULABLE = "unschedulable"
    CRASHING = "crashing"
    MISSING = "missing"


@dataclass(frozen=True)
class Standing:
    state: State
    detail: str = ""


_REMEDIES = {
    State.NO_IMAGE: "It starts by itself once the nodes can pull that image. To do without it, add {} to `disable`.",
    State.UNSCHEDULABLE: "It starts by itself once a node can take it.",
    State.MISSING: "site.yml puts it back.",
}


def addon_name(name: str) -> str:
    """No addon of the user's has a dot in its name."""
    return f"packaged.{name}"


def warning(name: str, standing: Standing) -> str:
    remedy = _REMEDIES.get(standing.state, "See `kubectl -n kube-system describe deployment {}`.").format(name)
    return f"{name} is not running: {standing.detail.rstrip('.')}. {remedy}"


def rival_of(client: Client, name: str) -> str:
    title, path = RIVALS.get(name, ("", ""))
    return title if path and client.items(path) else ""


def of(client: Client, packaged: Packaged, name: str) -> Standing:
    if not packaged.is_on(name):
        return Standing(State.OFF, packaged.why_off(name))
    if name not in WORKLOADS:
        rival = rival_of(client, name)
        return Standing(State.OFF, f"the cluster has {rival}") if rival else Standing(State.RUNNING)
    if not client.get(f"{CONFIG_MAPS}/{record.PREFIX}{addon_name(name)}"):
        return Standing(State.OFF, "the cluster has its own, or site.yml has not installed it yet")
    return of_workload(client, name)


def of_workload(client: Client, name: str) -> Standing:
    deployment = client.get(f"/apis/apps/v1/namespaces/kube-system/deployments/{name}")
    if deployment is None:
        return Standing(State.MISSING, "its Deployment has been deleted")
    shortfall = readiness.shortfall("Deployment", deployment)
    if not shortfall:
        return Standing(State.RUNNING)
    # The pods of an earlier template say nothing of a correction that has just been applied.
    [wanted] = deployment["spec"]["template"]["spec"]["containers"][:1]
    pods = [
        pod
        for pod in client.items(f"/api/v1/namespaces/kube-system/pods?labelSelector={LABEL}%3D{name}")
        if not pod["metadata"].get("deletionTimestamp") and dig(pod, "status", "phase") != "Failed"
        if any(all(each.get(key) == wanted.get(key) for key in ("image", "args")) for each in pod["spec"]["containers"])
    ]
    standings = [_of_pod(client, pod) for pod in pods]
    worst = max(standings, key=lambda standing: list(State).index(standing.state), default=Standing(State.STARTING))
    return Standing(worst.state, worst.detail or f"it {shortfall}")


def _of_pod(client: Client, pod: Object) -> Standing:
    containers, reason = dig(pod, "status", "containerStatuses") or (), readiness.pod_reason(pod)[:LONGEST_DETAIL]
    if any(status["restartCount"] for status in crashes.failed_containers(pod)):
        return Standing(State.CRASHING, readiness.pods_problem(client, [pod]))
    for status in containers:
        if dig(status, "state", "waiting", "reason") in _NO_IMAGE:
            return Standing(State.NO_IMAGE, f"{pod['spec']['nodeName']} cannot pull {status['image']}")
    if reason.startswith("Unschedulable"):
        return Standing(State.UNSCHEDULABLE, reason)
    running = any(dig(status, "state", "running") is not None for status in containers)
    return Standing(State.STARTED if running else State.STARTING, reason)


def why_pending(client: Client, service: Object) -> str:
    """Empty for a LoadBalancer Service that has an address."""
    if dig(service, "status", "loadBalancer", "ingress"):
        return ""
    metadata = service["metadata"]
    chosen = f"involvedObject.uid%3D{metadata['uid']},type%3DWarning"
    events = client.items(f"/api/v1/namespaces/{metadata['namespace']}/events?fieldSelector={chosen}")
    latest = max(events, key=lambda event: event.get("lastTimestamp") or "", default={})
    text = "".join(filter(str.isprintable, latest.get("message", "")))[:LONGEST_DETAIL]
    return text or "No Event says why. See `journalctl -u slipway-upkeep` on the servers."
