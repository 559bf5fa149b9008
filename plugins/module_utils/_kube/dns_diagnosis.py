"""Why the cluster's DNS does not answer."""

from __future__ import annotations

import os
import socket
import struct
from typing import Any

PODS = "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-dns"
OWNER_LABEL = "app.kubernetes.io/managed-by"

A_RECORD, AAAA_RECORD = 1, 28


def pod_problem(pod: dict[str, Any]) -> str:
    status = pod.get("status", {})
    waiting = [item["state"]["waiting"] for item in status.get("containerStatuses", []) if "waiting" in item["state"]]
    failing = [item for item in status.get("conditions", []) if item["status"] == "False"]
    cause = next(iter(waiting + failing), None)
    return f"{pod['metadata']['name']}: {cause.get('reason', '')} {cause.get('message', '')}".strip() if cause else ""


def query_problem(server: str, name: str) -> str:
    try:
        # With the IPv6 range first, the API's Service has no IPv4 address.
        known = any(_has_record(server, name, kind) for kind in (A_RECORD, AAAA_RECORD))
    except OSError as error:
        return f"no answer from {server} ({error}). Check that the nodes pass the pod network's traffic"
    return "" if known else f"{server} does not know {name}"


def _has_record(server: str, name: str, kind: int) -> bool:
    identifier = os.urandom(2)
    question = b"".join(bytes([len(part)]) + part.encode() for part in name.split(".")) + b"\0"
    with socket.socket(socket.AF_INET6 if ":" in server else socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.settimeout(1)
        header = identifier + struct.pack("!5H", 0x100, 1, 0, 0, 0)
        client.sendto(header + question + struct.pack("!2H", kind, 1), (server, 53))
        answer = client.recv(512)
    return answer[:2] == identifier and any(answer[6:8])
