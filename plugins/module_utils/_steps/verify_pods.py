"""The pods of the playbook verify, and what is wrong with one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.waiting import PermanentError, wait_for
from .._kube.access import patiently
from .._kube.api import Api, ApiError
from .._kube.dns_diagnosis import pod_problem

PORT = 8080
NOBODY = 65534
MOST_NAMED = 10


def pod(name: str, node: str, image: str, script: str, word: str) -> dict[str, Any]:
    container = {
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["sh", "-c", script],
        "env": [{"name": "WORD", "value": word}],
        "volumeMounts": [{"name": "www", "mountPath": "/www"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        **({"readinessProbe": {"tcpSocket": {"port": PORT}, "periodSeconds": 1}} if name.startswith("web") else {}),
    }
    # Unlike nodeName, this goes through the scheduler.
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": name}},
        "spec": {
            "containers": [container],
            "volumes": [{"name": "www", "emptyDir": {}}],
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "tolerations": [{"operator": "Exists"}],
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
            },
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": NOBODY,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        },
    }


def create(api: Api, path: str, item: Mapping[str, Any], limit: float) -> None:
    def attempt() -> None:
        try:
            api.create(path, item)
        except ApiError as error:
            # An earlier attempt arrived, and its answer did not.
            if error.status != 409:
                raise

    patiently("the API", attempt, limit)


def _is_done(found: Mapping[str, Any]) -> bool:
    status = found.get("status", {})
    if status.get("phase") == "Failed":
        raise PermanentError(_failure(found))
    serves = found["metadata"]["name"].startswith("web")
    return status.get("phase") == "Succeeded" or (
        serves and any(each["ready"] for each in status.get("containerStatuses", ()))
    )


def await_all(api: Api, base: str, nodes: Mapping[str, str], what: str, limit: float) -> dict[str, Any]:
    """`nodes` has the node of each pod. Returns the pods."""
    found: dict[str, Any] = {}

    def first_problem() -> str:
        found.update((each["metadata"]["name"], each) for each in api.items(f"{base}/pods"))
        waiting = [name for name in nodes if name not in found or not _is_done(found[name])]
        if not waiting:
            return ""
        # That pod may have started since the list was read.
        cause = problem(api, base, waiting[0]) or "they are starting"
        return f"on {', '.join(nodes[name] for name in waiting[:MOST_NAMED])}: {cause}"

    wait_for(f"a pod on each node to {what}", first_problem, limit, pause=0.5)
    return found


def problem(api: Api, base: str, name: str) -> str:
    found = api.get(f"{base}/pods/{name}")
    if found is None:
        raise PermanentError(f"The pod {name} was deleted during the test. Run again.")
    if _is_done(found):
        return ""
    status = found.get("status", {})
    events = api.items(f"{base}/events?fieldSelector=type%3DWarning,involvedObject.name%3D{name}")
    causes = [pod_problem(found), *(event.get("message", "") for event in events[-1:])]
    return "; ".join(filter(None, causes)) or f"{name} is {status.get('phase', 'Pending')}"


def _failure(found: Mapping[str, Any]) -> str:
    name, status = found["metadata"]["name"], found["status"]
    containers = status.get("containerStatuses", [])
    ended = containers[0]["state"].get("terminated", {}) if containers else {}
    cause = " ".join((ended.get("message") or status.get("message") or ended.get("reason", "no message")).split())
    if name == "volume":
        hint = "It could not write to its volume. Check the disk of default-local-storage-path on that node."
    elif name == "isolated":
        hint = "Its NetworkPolicy was not enforced. See `journalctl -u slipway-sync` on that node."
    else:
        hint = "slipway_verify_image must have busybox's sh, httpd, timeout and wget."
    return f"The pod {name} on {found['spec'].get('nodeName')} failed: {cause.rstrip('.')}. {hint}"
