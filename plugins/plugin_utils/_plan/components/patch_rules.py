"""What a patched document must still be, for the rest of Slipway to work with it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._addons.patch_files import COREDNS, KUBELET

Broken = Iterator[tuple[str, str]]
LEAVE = "Leave it as it is."
# Fields that others rely on, and what to do instead.
KEPT_IN_POD = {
    **dict.fromkeys(("metadata.name", "metadata.namespace", "spec.hostNetwork"), LEAVE),
    "spec.restartPolicy": "Leave it. The pod's unit starts it again, once its start conditions hold.",
}
KEPT = {
    COREDNS: dict.fromkeys(
        ("metadata.name", "metadata.namespace", "spec.selector", "spec.template.metadata.labels.k8s-app"), LEAVE
    ),
    KUBELET: {
        "containerRuntimeEndpoint": "Use the option container-runtime-endpoint.",
        "healthzPort": "Use kubelet-arg healthz-port.",
        "healthzBindAddress": "Use kubelet-arg healthz-bind-address.",
        **dict.fromkeys(("rotateCertificates", "authentication.x509.clientCAFile"), LEAVE),
    },
}
# Kept where the executor has set them.
FOR_STATIC_PODS = ("staticPodPath", "podLogsDir")
FROM_THE_API = (
    *("secret", "configMap", "persistentVolumeClaim", "serviceAccountToken", "serviceAccountName"),
    *("secretRef", "configMapRef", "secretKeyRef", "configMapKeyRef", "imagePullSecrets"),
)


def _at(document: Any, path: str) -> Any:
    for key in path.split("."):
        document = document.get(key) if isinstance(document, Mapping) else None
    return document


def broken(target: str, base: Mapping[str, Any], patched: Mapping[str, Any]) -> Broken:
    """Pairs of problem and remedy."""
    kept = {**KEPT.get(target, KEPT_IN_POD), **{key: LEAVE for key in FOR_STATIC_PODS if key in base}}
    for path, remedy in kept.items():
        if _at(base, path) != _at(patched, path):
            yield f"it changes {path}", remedy
    if target == COREDNS:
        yield from _containers(_at(patched, "spec.template.spec") or {}, "coredns")
    elif target != KUBELET:
        yield from _containers(patched.get("spec") or {}, target)
        for key in sorted(set(_keys(patched.get("spec"))).intersection(FROM_THE_API)):
            yield f"a static pod cannot use {key}", "Put a file on the servers, and mount it with hostPath."


def _containers(pod: Mapping[str, Any], main: str) -> Broken:
    containers = [each or {} for each in (*(pod.get("containers") or ()), *(pod.get("initContainers") or ()))]
    if main not in [(each or {}).get("name") for each in pod.get("containers") or ()]:
        yield f"it leaves no container named {main}", "A merge patch replaces a whole list. Use a strategic one."
    volumes = [(volume or {}).get("name") for volume in pod.get("volumes") or ()]
    if not all(volumes) or not all(each.get("name") for each in containers):
        yield "it leaves a container or a volume without a name", "Give it one."
        return
    for container in containers:
        name = container["name"]
        if not container.get("image"):
            remedy = f"To change the existing one, name it {main}, in a strategic patch."
            yield f"it leaves the container {name} without an image", remedy
        for mount in container.get("volumeMounts") or ():
            if (volume := (mount or {}).get("name")) not in volumes:
                yield f"{name} mounts {volume}, which is not a volume", "Add to the volumes with a strategic patch."


def _keys(value: Any) -> Iterator[str]:
    """Those that have a value, at any depth."""
    if isinstance(value, Mapping):
        yield from (key for key, item in value.items() if item)
    for item in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _keys(item)
