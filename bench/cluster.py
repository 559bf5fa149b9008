"""The finishing line, which is the same for both sides: every node is Ready, and a pod resolves a Service name."""

from __future__ import annotations

import secrets
import socket
import time
from collections.abc import Callable, Collection
from typing import Any

import urllib3
from ansible_collections.slipway.k8s.plugins.module_utils._model.packaged import NAMES
from kubernetes import client, config

from lab.layout import GATEWAY, KUBECONFIG
from lab.system import LabError

from . import runs
from .hosts import Hosts

IMAGE = "docker.io/library/busybox:latest"
LIMIT = 300
PAUSE = 0.1
# The pod calls back, as the kubelet would take a second or two more to report its end.
RESOLVE = """
until nslookup -type=a -timeout=1 kubernetes.default.svc.cluster.local | grep -q '^Name:'; do usleep 100000; done
until echo | nc -w 1 {address} {port}; do usleep 100000; done
"""


def api() -> Any:
    return client.CoreV1Api(config.new_client_from_config(str(KUBECONFIG)))


def until(what: str, attempt: Callable[[], object]) -> None:
    deadline, problem = time.monotonic() + LIMIT, ""
    while time.monotonic() < deadline:
        try:
            if attempt():
                return
        except (client.ApiException, urllib3.exceptions.HTTPError) as error:
            problem = str(error)
        time.sleep(PAUSE)
    raise LabError(f"Waited {LIMIT} s for {what}. {problem}")


def is_ready(item: Any) -> bool:
    return any((each.type, each.status) == ("Ready", "True") for each in item.status.conditions or ())


def pod(node: str, script: str) -> dict[str, Any]:
    container = {"name": "main", "image": IMAGE, "command": ["sh", "-c", script]}
    spec = {"nodeName": node, "restartPolicy": "Never", "containers": [container]}
    return {"metadata": {"name": f"bench-{secrets.token_hex(4)}"}, "spec": spec}


def await_working(nodes: Collection[str], asking: str) -> None:
    """The pod runs on the node `asking`."""
    core = api()
    until("the nodes", lambda: {each.metadata.name for each in core.list_node().items if is_ready(each)} >= {*nodes})
    with socket.create_server((GATEWAY, 0)) as listener:
        script = RESOLVE.format(address=GATEWAY, port=listener.getsockname()[1])
        until("a pod to be accepted", lambda: core.create_namespaced_pod("default", pod(asking, script)))
        listener.settimeout(LIMIT)
        try:
            listener.accept()[0].close()
        except OSError:
            raise LabError(f"No pod on {asking} resolved a Service name within {LIMIT} s.") from None


def ensure(hosts: Hosts) -> None:
    """Keeps a cluster of Slipway's that is there, or else installs one. It gets every packaged component."""
    if not (hosts.present and KUBECONFIG.exists() and "kubernetes-admin" not in KUBECONFIG.read_text()):
        hosts.fresh(hosts.standard)
    runs.playbook("cluster", runs.SITE, runs.packaged(NAMES))
