"""The pods of the playbook verify, and what is wrong with one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.waiting import PermanentError
from .._kube.access import patiently
from .._kube.api import Api, ApiError
from .._kube.dns_diagnosis import pod_problem

PORT = 8080
NOBODY = 65534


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
        **({"readinessProbe": {"tcpSocket": {"port": PORT}, "periodSeconds": 1}} if name == "web" else {}),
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


def problem(api: Api, base: str, name: str) -> str:
    found = api.get(f"{base}/pods/{name}")
    if found is None:
        raise PermanentError(f"The pod {name} was deleted during the test. Run again.")
    status = found.get("status", {})
    containers = status.get("containerStatuses", [])
    if status.get("phase") == "Failed":
        raise PermanentError(_failure(found))
    if status.get("phase") == "Succeeded" or (name == "web" and any(item["ready"] for item in containers)):
        return ""
    events = api.items(f"{base}/events?fieldSelector=type%3DWarning,involvedObject.name%3D{name}")
    causes = [pod_problem(found), *(event.get("message", "") for event in events[-1:])]
    return "; ".join(filter(None, causes)) or f"{name} is {status.get('phase', 'Pending')}"


def _failure(found: Mapping[str, Any]) -> str:
    name, status = found["metadata"]["name"], found["status"]
    containers = status.get("containerStatuses", [])
    ended = containers[0]["state"].get("terminated", {}) if containers else {}
    cause = " ".join((ended.get("message") or status.get("message") or ended.get("reason", "no message")).split())
    if "bad address" in cause:
        hint = "DNS did not resolve the Service's name. Check the CoreDNS pods, and the pod network between nodes."
    elif name == "volume":
        hint = "It could not write to its volume. Check the disk of default-local-storage-path on that node."
    elif name == "isolated":
        hint = "Its NetworkPolicy was not enforced. See `journalctl -u slipway-sync` on that node."
    elif cause.startswith("wget:"):
        hint = "The Service did not answer. Check kube-proxy, and that the nodes pass the pod network's traffic."
    else:
        hint = "slipway_verify_image must have busybox's sh, httpd and wget."
    return f"The pod {name} on {found['spec'].get('nodeName')} failed: {cause.rstrip('.')}. {hint}"
