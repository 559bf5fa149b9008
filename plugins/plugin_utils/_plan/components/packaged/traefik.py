"""Traefik as the default ingress controller."""

from __future__ import annotations

from typing import Any

from .....module_utils._model.packaged import DEFAULT_INGRESS_CLASS, TRAEFIK
from ...._options.packaged import Traefik
from .. import workloads
from ..permissions import rule
from . import pods

IMAGE = "library/traefik:v3.7.1"
PORTS = {"web": 80, "websecure": 443}
PING_PORT = 8080
READ = ["get", "list", "watch"]
RULES = (
    rule(["services", "secrets", "nodes"], READ),
    rule(["endpointslices"], READ, "discovery.k8s.io"),
    rule(["ingresses", "ingressclasses"], READ, "networking.k8s.io"),
    rule(["ingresses/status"], ["update"], "networking.k8s.io"),
)
ARGUMENTS = (
    *(f"--entryPoints.{name}.address=:{port}" for name, port in {**PORTS, "traefik": PING_PORT}.items()),
    # A pod that is stopping goes on serving until every node has stopped sending it requests.
    *(f"--entryPoints.{name}.transport.lifeCycle.requestAcceptGraceTimeout=2s" for name in PORTS),
    "--entryPoints.websecure.http.tls=true",
    "--providers.kubernetesIngress=true",
    "--providers.kubernetesIngress.allowEmptyServices=true",
    f"--providers.kubernetesIngress.ingressEndpoint.publishedService={workloads.NAMESPACE}/{TRAEFIK}",
    "--ping=true",
    "--global.checkNewVersion=false",
    "--global.sendAnonymousUsage=false",
    "--log.level=INFO",
)


def image(settings: Traefik, registry: str) -> str:
    return settings.image or f"{registry or 'docker.io'}/{IMAGE}"


def arguments(given: tuple[str, ...]) -> list[str]:
    """Traefik ignores the case of a name. The kubelet would replace `$(NAME)`, and reads `$$` as one dollar sign."""
    replaced = {argument.partition("=")[0].lower() for argument in given}
    ours = [argument for argument in ARGUMENTS if argument.partition("=")[0].lower() not in replaced]
    return [*ours, *(argument.replace("$", "$$") for argument in given)]


def objects(settings: Traefik, registry: str) -> list[dict[str, Any]]:
    ping = {"httpGet": {"path": "/ping", "port": PING_PORT}, "timeoutSeconds": 2}
    container = {
        "image": image(settings, registry),
        "args": arguments(settings.args),
        "ports": [{"name": name, "containerPort": port} for name, port in PORTS.items()],
        "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}},
        "readinessProbe": {**ping, "periodSeconds": 2},
        "livenessProbe": {**ping, "initialDelaySeconds": 30},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    }
    pod = {
        # On the same ports as outside, so that a redirect to an entry point names the right one.
        "securityContext": {"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "80"}]},
        "volumes": [{"name": "tmp", "emptyDir": {}}],
    }
    deployment = pods.deployment(TRAEFIK, container, pod)
    deployment["spec"]["replicas"] = settings.replicas
    service = {
        "type": "LoadBalancer",
        "ipFamilyPolicy": "PreferDualStack",
        "selector": pods.selector(TRAEFIK),
        "ports": [{"name": name, "port": port, "targetPort": name} for name, port in PORTS.items()],
    }
    ingress_class = {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "IngressClass",
        "metadata": {"name": TRAEFIK, "annotations": {DEFAULT_INGRESS_CLASS: "true"}},
        "spec": {"controller": "traefik.io/ingress-controller"},
    }
    balanced = workloads.namespaced("v1", "Service", TRAEFIK, spec=service)
    return [*workloads.account(TRAEFIK, RULES), ingress_class, balanced, deployment]
