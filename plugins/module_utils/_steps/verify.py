"""Proves that pods start, that DNS answers and that a Service carries traffic between nodes."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import wait_for
from .._kube import nodes
from .._kube.access import admin_api, patiently
from .._model.status_steps import VerifyCluster
from . import verify_packaged
from .verify_pods import PORT, create, pod, problem

NAMESPACES = "/api/v1/namespaces"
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
        create(api, NAMESPACES, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, limit)
        wait_for(
            "the controller manager",
            lambda: "" if api.get(f"{base}/serviceaccounts/default") else "it has made no ServiceAccount",
            limit,
        )
        create(api, f"{base}/services", SERVICE, limit)
        create(api, f"{base}/pods", pod("web", serving, spec.image, SERVE, word), limit)
        wait_for(f"a pod on {serving} to serve HTTP", lambda: problem(api, base, "web"), limit, pause=0.5)
        create(api, f"{base}/pods", pod("client", fetching, spec.image, FETCH, word), limit)
        wait_for(f"a pod on {fetching} to fetch the Service", lambda: problem(api, base, "client"), limit, pause=0.5)
        verify_packaged.verify(spec, verify_packaged.Trial(base, word, serving), outcome)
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
