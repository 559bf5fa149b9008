"""Proves that pods start, that DNS answers and that a Service carries traffic between nodes."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import PermanentError, wait_for
from .._kube import nodes
from .._kube.access import admin_api, patiently
from .._kube.api import Api, ApiError
from .._kube.dns_diagnosis import pod_problem
from .._model.status_steps import VerifyCluster

NAMESPACES = "/api/v1/namespaces"
PORT = 8080
NOBODY = 65534
CLEANUP_LIMIT = 60
SERVE = f'echo "$WORD" > /www/index.html && exec httpd -f -p {PORT} -h /www'
# A new Service takes a moment to reach DNS and every node. The last error is the pod's last line.
FETCH = (
    "for try in 1 2 3 4 5 6 7 8 9 10 11 12; do "
    'wget -q -T 3 -O - http://web/ > /www/answer 2>&1 && grep -q "$WORD" /www/answer && exit 0; sleep 2; '
    "done; cat /www/answer; exit 1"
)
SERVICE = {
    "apiVersion": "v1",
    "kind": "Service",
    "metadata": {"name": "web"},
    "spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": PORT}]},
}


def verify(spec: VerifyCluster, check_mode: bool) -> Outcome:
    api, limit, word = admin_api(spec.access), spec.timeout, secrets.token_hex(4)
    serving, fetching = choose(patiently("the API", lambda: api.items("/api/v1/nodes"), limit))
    name, outcome = f"slipway-verify-{word}", Outcome()
    base = f"{NAMESPACES}/{name}"
    metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    try:
        _create(api, NAMESPACES, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, limit)
        wait_for(
            "the controller manager",
            lambda: "" if api.get(f"{base}/serviceaccounts/default") else "it has made no ServiceAccount",
            limit,
        )
        _create(api, f"{base}/services", SERVICE, limit)
        _create(api, f"{base}/pods", pod("web", serving, spec.image, SERVE, word), limit)
        wait_for(f"a pod on {serving} to serve HTTP", lambda: _problem(api, base, "web"), limit, pause=0.5)
        _create(api, f"{base}/pods", pod("client", fetching, spec.image, FETCH, word), limit)
        wait_for(f"a pod on {fetching} to fetch the Service", lambda: _problem(api, base, "client"), limit, pause=0.5)
    finally:
        try:
            patiently("the API", lambda: api.delete(base), CLEANUP_LIMIT)
            wait_for(f"the namespace {name} to go", lambda: "it is still there" if api.get(base) else "", CLEANUP_LIMIT)
        except SlipwayError as error:
            outcome.notices.append(f"{error} See `kubectl describe namespace {name}`.")
    return outcome


def choose(candidates: Sequence[Mapping[str, Any]]) -> tuple[str, str]:
    """Two nodes if there are two, and tainted ones only for want of others."""
    usable = sorted(
        (bool(node.get("spec", {}).get("taints")), node["metadata"]["name"])
        for node in candidates
        if nodes.summary(node).ready and not node.get("spec", {}).get("unschedulable")
    )
    if not usable:
        raise SlipwayError("No node is Ready and uncordoned, so no pod can run. The playbook status shows the nodes.")
    return usable[0][1], usable[:2][-1][1]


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


def _create(api: Api, path: str, item: Mapping[str, Any], limit: float) -> None:
    def attempt() -> None:
        try:
            api.create(path, item)
        except ApiError as error:
            # An earlier attempt arrived, and its answer did not.
            if error.status != 409:
                raise

    patiently("the API", attempt, limit)


def _problem(api: Api, base: str, name: str) -> str:
    found = api.get(f"{base}/pods/{name}")
    if found is None:
        raise PermanentError(f"The pod {name} was deleted during the test. Run again.")
    status = found.get("status", {})
    containers = status.get("containerStatuses", [])
    if status.get("phase") == "Failed":
        raise PermanentError(_failure(found))
    if status.get("phase") == "Succeeded" if name == "client" else any(item["ready"] for item in containers):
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
    elif cause.startswith("wget:"):
        hint = "The Service did not answer. Check kube-proxy, and that the nodes pass the pod network's traffic."
    else:
        hint = "slipway_verify_image must have busybox's sh, httpd and wget."
    return f"The pod {name} on {found['spec'].get('nodeName')} failed: {cause.rstrip('.')}. {hint}"
