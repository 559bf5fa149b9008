"""Applies objects from a Job on a control-plane node. It needs neither a pod network nor the scheduler."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import time
from collections.abc import Sequence

from .._base.errors import SlipwayError
from .._base.paths import CONFIG_MAPS, CONTROL_PLANE_LABEL
from .._base.waiting import wait_for
from .._kube import kubeconfig
from .._kube.api import FIELD_MANAGER, encode
from .apply import apply_directly
from .client import UNANSWERED, Client
from .objects import SECRET, Item, Object, dig, waves
from .readiness import pods_problem

LABEL = "slipway.k8s/addon-runner"
JOBS = "/apis/batch/v1/namespaces/kube-system/jobs"
PODS = "/api/v1/namespaces/kube-system/pods"
ACCOUNTS = "/api/v1/namespaces/kube-system/serviceaccounts"
BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
MOUNT = "/etc/addon"
CREDENTIALS = "/var/run/secrets/kubernetes.io/serviceaccount"
FILE_BYTES = 900 * 1024
LOG_LINES = 30


def apply(client: Client, addon: str, items: Sequence[Item], image: str) -> None:
    """The Job reads from ConfigMaps, so Secrets, and objects too large for one, are applied from here."""
    encoded = [(item, encode(item.body)) for wave in waves(items) for item in wave]
    apart = {item.key for item, data in encoded if item.key.sort == SECRET or len(data) > FILE_BYTES}
    apply_directly(client, [item for item in items if item.key in apart])
    files = pack([data for item, data in encoded if item.key not in apart])
    deadline = time.monotonic() + client.limit
    while files:
        log = _run(client, addon, files, image)
        if log is None:
            return
        if UNANSWERED not in log or time.monotonic() >= deadline:
            named = [str(item) for item in items if item.origin and _blamed(item, log)]
            raise SlipwayError(f"its Job failed{' on ' if named else ''}{'; '.join(named[:5])}. The log:\n{log}")
        time.sleep(2)


def _blamed(item: Item, log: str) -> bool:
    return any(form.format(item.key.name) in log for form in ('"{}"', "/{};"))


def pack(documents: Sequence[bytes]) -> list[bytes]:
    groups: list[list[bytes]] = []
    room = 0
    for document in documents:
        if len(document) > room:
            groups.append([])
            room = FILE_BYTES
        groups[-1].append(document)
        room -= len(document) + 1
    return [b"\n".join(group) for group in groups]


def clear(client: Client) -> None:
    """The account and the ConfigMaps belong to their Job, and go with it."""
    for path in (BINDINGS, JOBS):
        for found in client.items(f"{path}?labelSelector={LABEL}"):
            client.delete(f"{path}/{found['metadata']['name']}")


def _run(client: Client, addon: str, files: Sequence[bytes], image: str) -> str | None:
    """The log, if the Job failed."""
    name = f"slipway-addon-{addon[:30].rstrip('-.').replace('.', '-')}-{os.urandom(4).hex()}"
    node, pods = _node(client), f"{PODS}?labelSelector=job-name%3D{name}"

    def put(path: str, body: Object) -> Object:
        return client.ask(lambda api: api.apply(f"{path}/{body['metadata']['name']}", body))

    def problem() -> str:
        found = client.items(pods)
        ended.extend(pod for pod in found if dig(pod, "status", "phase") in ("Succeeded", "Failed"))
        return "" if ended else pods_problem(client, found) or "it has no pod"

    ended: list[Object] = []
    try:
        # Suspended until its account exists. Should this run be killed, the Job expires and takes the account along.
        uid = put(JOBS, job(name, node, image, len(files), client.limit))["metadata"]["uid"]
        for path, body in _belongings(name, uid, files, client.access.api_url):
            put(path, body)
        client.ask(lambda api: api.patch(f"{JOBS}/{name}", {"spec": {"suspend": False}}))
        wait_for(f"its Job on {node}", problem, client.limit)
        return None if ended[0]["status"]["phase"] == "Succeeded" else _log(client, ended[0])
    finally:
        clear(client)


def _node(client: Client) -> str:
    """Prefers this server, which is known to be up. NotReady nodes count too, as they may only lack a pod network."""
    alive = [
        node["metadata"]["name"]
        for node in client.items(f"/api/v1/nodes?labelSelector={CONTROL_PLANE_LABEL}")
        for found in dig(node, "status", "conditions") or ()
        if found["type"] == "Ready" and found["status"] != "Unknown"
    ]
    if not alive:
        raise SlipwayError("no control-plane node has a live kubelet to run its Job. Set slipway_addon_runner: direct.")
    return client.access.node_name if client.access.node_name in alive else str(alive[0])


def job(name: str, node: str, image: str, files: int, limit: float) -> Object:
    options = ["--server-side", "--force-conflicts", f"--field-manager={FIELD_MANAGER}", "--validate=false"]
    container = {
        "name": "apply",
        "image": image,
        "command": ["kubectl"],
        "args": [
            "apply",
            f"--kubeconfig={MOUNT}/kubeconfig",
            *options,
            *(f"--filename={MOUNT}/{number}.json" for number in range(files)),
        ],
        "volumeMounts": [{"name": "manifest", "mountPath": MOUNT, "readOnly": True}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "runAsUser": 65532,
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    sources = [{"configMap": {"name": f"{name}-{number}"}} for number in range(files)]
    pod = {
        "nodeName": node,
        "hostNetwork": True,
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "system-cluster-critical",
        "restartPolicy": "Never",
        "serviceAccountName": name,
        "containers": [container],
        "volumes": [{"name": "manifest", "projected": {"sources": sources}}],
    }
    spec = {
        "suspend": True,
        "backoffLimit": 0,
        "activeDeadlineSeconds": int(limit) + 30,
        "ttlSecondsAfterFinished": 60,
        "template": {"spec": pod},
    }
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "labels": {LABEL: ""}}, "spec": spec}


def _belongings(name: str, uid: str, files: Sequence[bytes], url: str) -> list[tuple[str, Object]]:
    owners = [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid}]
    cluster = {"server": url, "certificate-authority": f"{CREDENTIALS}/ca.crt"}
    login = json.dumps(kubeconfig.document("addon", cluster, {"tokenFile": f"{CREDENTIALS}/token"}))

    def owned(kind: str, own_name: str, **body: object) -> Object:
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": own_name, "ownerReferences": owners}, **body}

    maps = [
        owned("ConfigMap", f"{name}-{number}", binaryData={f"{number}.json": base64.b64encode(data).decode()})
        for number, data in enumerate(files)
    ]
    maps[0]["data"] = {"kubeconfig": login}
    binding = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": name, "labels": {LABEL: ""}},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": "kube-system"}],
    }
    return [*((CONFIG_MAPS, body) for body in maps), (ACCOUNTS, owned("ServiceAccount", name)), (BINDINGS, binding)]


def _log(client: Client, pod: Object) -> str:
    """The kubelet serves logs only once it has its certificate. Until then, the pod's status has their end."""
    statuses = dig(pod, "status", "containerStatuses") or [{}]
    text = dig(statuses[0], "state", "terminated", "message") or dig(pod, "status", "message") or ""
    with contextlib.suppress(SlipwayError):
        text = client.api.text(f"{PODS}/{pod['metadata']['name']}/log") or text
    lines = [line[:1500] for line in text.splitlines() if not line.endswith(" serverside-applied")]
    return "\n".join(lines[-LOG_LINES:]) or "(empty)"
