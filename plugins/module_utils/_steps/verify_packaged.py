"""Tries each packaged component that is on, with the page that verify's pod is serving."""

from __future__ import annotations

import contextlib
import http.client
import random
from collections.abc import Callable
from typing import NamedTuple

from .._addons import packaged_state
from .._addons.client import Client
from .._addons.objects import Object, dig
from .._addons.packaged_state import State
from .._base import urls
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.waiting import wait_for
from .._kube.api import reason_of
from .._model.packaged import LOCAL_STORAGE, METRICS_SERVER, NETWORK_POLICY, SERVICELB, STORAGE_CLASS, TRAEFIK
from .._model.status_steps import VerifyCluster
from . import verify_pods

# Below the node ports, and below the ports that Linux gives to outgoing connections.
PORTS = range(20000, 30000)
WRITE = 'echo "$WORD" > /www/word && grep -q "$WORD" /www/word'
REFUSED = 'wget -q -T 1 -O - http://{page}/ > /www/answer 2>&1; cat /www/answer; grep -q "timed out" /www/answer'


class Trial(NamedTuple):
    # The path of verify's namespace, the text of its page, and the node that serves it.
    base: str
    word: str
    node: str


def verify(spec: VerifyCluster, trial: Trial, outcome: Outcome) -> None:
    with contextlib.closing(Client(spec.access, spec.timeout)) as client:
        for name, attempt in _ATTEMPTS.items():
            standing = packaged_state.of(client, spec.packaged, name)
            if standing.state == State.NO_IMAGE:
                outcome.notices.append(packaged_state.warning(name, standing))
            elif standing.state in (State.CRASHING, State.MISSING, State.UNSCHEDULABLE):
                raise SlipwayError(packaged_state.warning(name, standing))
            elif standing.state != State.OFF:
                outcome.output.setdefault("worked", []).append(attempt(client, spec, trial))


def _page_problem(address: str, port: int, trial: Trial, host: str = "web") -> str:
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=3)) as connection:
        try:
            connection.request("GET", "/", headers={"Host": host})
            response = connection.getresponse()
            found = trial.word.encode() in response.read(1024)
        except (OSError, http.client.HTTPException) as error:
            return f"{address}, port {port}: {reason_of(error)}"
    # The operator may have Traefik send every request on to HTTPS.
    redirected = response.getheader("Location", "").startswith("https://")
    return "" if found or redirected else f"{address}, port {port}, answers with HTTP {response.status}"


def _addresses(service: Object) -> list[str]:
    return [entry["ip"] for entry in dig(service, "status", "loadBalancer", "ingress") or () if "ip" in entry]


def _any_serves(addresses: list[str], port: int, trial: Trial, host: str = "web") -> str:
    problem = ""
    for address in addresses:
        if not (problem := _page_problem(address, port, trial, host)):
            break
    return problem


def _load_balancer(client: Client, spec: VerifyCluster, trial: Trial) -> str:
    port = random.choice(PORTS)
    wanted = {
        "type": "LoadBalancer",
        "selector": {"app": "web"},
        "ports": [{"port": port, "targetPort": verify_pods.PORT}],
    }
    verify_pods.create(
        client.api, f"{trial.base}/services", {"metadata": {"name": "outside"}, "spec": wanted}, spec.timeout
    )

    def problem() -> str:
        service = client.get(f"{trial.base}/services/outside")
        if service is None:
            return "it has been deleted"
        return packaged_state.why_pending(client, service) or _any_serves(_addresses(service), port, trial)

    wait_for("a LoadBalancer Service to serve the page", problem, spec.timeout)
    return "a LoadBalancer Service"


def _volume(client: Client, spec: VerifyCluster, trial: Trial) -> str:
    size = {"requests": {"storage": "1Mi"}}
    claim = {"storageClassName": STORAGE_CLASS, "accessModes": ["ReadWriteOnce"], "resources": size}
    pod = verify_pods.pod("volume", trial.node, spec.image, WRITE, trial.word)
    pod["spec"]["volumes"] = [{"name": "www", "persistentVolumeClaim": {"claimName": "volume"}}]
    claims = f"{trial.base}/persistentvolumeclaims"
    verify_pods.create(client.api, claims, {"metadata": {"name": "volume"}, "spec": claim}, spec.timeout)
    verify_pods.create(client.api, f"{trial.base}/pods", pod, spec.timeout)
    what = f"a pod on {trial.node} to write to a volume of {STORAGE_CLASS}"
    wait_for(what, lambda: verify_pods.problem(client.api, trial.base, "volume"), spec.timeout)
    return "a volume"


def _ingress(client: Client, spec: VerifyCluster, trial: Trial) -> str:
    host, backend = f"slipway-verify-{trial.word}.test", {"service": {"name": "web", "port": {"number": 80}}}
    rule = {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    ingress = {"metadata": {"name": "web"}, "spec": {"ingressClassName": TRAEFIK, "rules": [rule]}}
    ingresses = trial.base.replace("/api/v1", "/apis/networking.k8s.io/v1", 1) + "/ingresses"
    verify_pods.create(client.api, ingresses, ingress, spec.timeout)
    balanced = packaged_state.of(client, spec.packaged, SERVICELB).state == State.RUNNING

    def problem() -> str:
        service = client.get(packaged_state.TRAEFIK_SERVICE)
        if service is None:
            return "Traefik's Service has been deleted. site.yml puts it back"
        if balanced and (reason := packaged_state.why_pending(client, service)):
            return f"Traefik has no address. {reason}"
        return _any_serves(_addresses(service) if balanced else [service["spec"]["clusterIP"]], 80, trial, host)

    wait_for("an Ingress to serve the page", problem, spec.timeout)
    return "an Ingress"


def _metrics(client: Client, spec: VerifyCluster, trial: Trial) -> str:
    def problem() -> str:
        standing = packaged_state.of_workload(client, METRICS_SERVER)
        known = client.api.get(f"/apis/metrics.k8s.io/v1beta1/nodes/{trial.node}")
        return (
            "" if known else standing.detail or "it has none. See `kubectl -n kube-system logs deploy/metrics-server`"
        )

    wait_for(f"metrics-server to give the metrics of {trial.node}", problem, spec.timeout, pause=1)
    return "the nodes' metrics"


def _network_policy(client: Client, spec: VerifyCluster, trial: Trial) -> str:
    """Leaves the page's own pod open, so that only the policy can be what stops the call."""
    policies = trial.base.replace("/api/v1", "/apis/networking.k8s.io/v1", 1) + "/networkpolicies"
    policy = {"podSelector": {"matchLabels": {"app": "isolated"}}, "policyTypes": ["Egress"]}
    verify_pods.create(client.api, policies, {"metadata": {"name": "isolated"}, "spec": policy}, spec.timeout)
    address = dig(client.get(f"{trial.base}/pods/web") or {}, "status", "podIP")
    call = REFUSED.format(page=urls.join(address, verify_pods.PORT))
    verify_pods.create(
        client.api,
        f"{trial.base}/pods",
        verify_pods.pod("isolated", trial.node, spec.image, call, trial.word),
        spec.timeout,
    )
    what = f"a NetworkPolicy to isolate a pod on {trial.node}"
    wait_for(what, lambda: verify_pods.problem(client.api, trial.base, "isolated"), spec.timeout)
    return "a NetworkPolicy"


_ATTEMPTS: dict[str, Callable[[Client, VerifyCluster, Trial], str]] = {
    SERVICELB: _load_balancer,
    LOCAL_STORAGE: _volume,
    TRAEFIK: _ingress,
    METRICS_SERVER: _metrics,
    NETWORK_POLICY: _network_policy,
}
