"""Addons that a name alone declares. Each points at one release of its makers' own chart or manifest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...module_utils._base.paths import KUBELET_CA_MAP
from .._options.report import Invalid

Facts = Mapping[str, Any]
GITHUB = "https://raw.githubusercontent.com"


def _dual_stack(facts: Facts) -> bool:
    return len(facts["cluster"].get("cluster-cidr", ())) > 1


def _traefik(facts: Facts) -> dict[str, Any]:
    # Ports 80 and 443 of every node, as with k3s. A LoadBalancer Service would wait for an address for ever.
    service = {"type": "ClusterIP", **({"ipFamilyPolicy": "PreferDualStack"} if _dual_stack(facts) else {})}
    return {
        "chart": "traefik",
        "repo": "https://traefik.github.io/charts",
        "version": "41.3.0",
        "namespace": "kube-system",
        "values": {
            "deployment": {"kind": "DaemonSet"},
            "updateStrategy": {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}},
            "ports": {"web": {"hostPort": 80}, "websecure": {"hostPort": 443}},
            "service": {"spec": service},
            "priorityClassName": "system-cluster-critical",
        },
    }


def _local_storage(facts: Facts) -> dict[str, Any]:
    default = {"metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}
    # Its helper pods mount the host's directories, which restricted Pod Security refuses.
    exempt = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}}
    return {
        "url": f"{GITHUB}/rancher/local-path-provisioner/v0.0.37/deploy/local-path-storage.yaml",
        "checksum": "sha256:9781b39c24f3f651bd6d6e41b561e04e4904bbdb6d4f8c7a6009df3a702dcd65",
        "patches": [
            {"kind": "StorageClass", "name": "local-path", "merge": default},
            {"kind": "Namespace", "name": "local-path-storage", "merge": exempt},
        ],
    }


def _metrics_server(facts: Facts) -> dict[str, Any]:
    # The kubelets' certificates have a CA of their own, which is not the one that pods are given.
    return {
        "chart": "metrics-server",
        "repo": "https://kubernetes-sigs.github.io/metrics-server",
        "version": "3.13.1",
        "namespace": "kube-system",
        "values": {
            "args": ["--kubelet-certificate-authority=/etc/kubelet-ca/ca.crt"],
            "extraVolumes": [{"name": "kubelet-ca", "configMap": {"name": KUBELET_CA_MAP}}],
            "extraVolumeMounts": [{"name": "kubelet-ca", "mountPath": "/etc/kubelet-ca", "readOnly": True}],
        },
    }


def _metallb(facts: Facts) -> dict[str, Any]:
    return {
        "url": f"{GITHUB}/metallb/metallb/v0.16.1/config/manifests/metallb-native.yaml",
        "checksum": "sha256:bf25feebb7582ca7df845efd52ffbc2960d6cbf4cfc972f47fded9f788b67f0b",
    }


def _cilium(facts: Facts) -> dict[str, Any]:
    cluster = facts["cluster"]
    if cluster.get("flannel-backend", "none") != "none":
        raise Invalid("cilium would be a second pod network.", "Build the cluster with `flannel-backend: none`.")
    replaces_kube_proxy = bool(cluster.get("disable-kube-proxy"))
    return {
        "chart": "cilium",
        "repo": "https://helm.cilium.io",
        "version": "1.19.6",
        "namespace": "kube-system",
        "values": {
            # The node's balancer, which answers before any Service does.
            "k8sServiceHost": "127.0.0.1",
            "k8sServicePort": facts["balancer_port"],
            "kubeProxyReplacement": replaces_kube_proxy,
            # Cilium itself serves hostPorts only where it replaces kube-proxy.
            **({} if replaces_kube_proxy else {"cni": {"chainingMode": "portmap"}}),
            "ipam": {"mode": "kubernetes"},
            "ipv6": {"enabled": _dual_stack(facts)},
            # Two would not fit on one node.
            "operator": {"replicas": 1},
        },
    }


_ENTRIES: dict[str, Callable[[Facts], dict[str, Any]]] = {
    "traefik": _traefik,
    "local-storage": _local_storage,
    "metrics-server": _metrics_server,
    "metallb": _metallb,
    "cilium": _cilium,
}
NAMES = tuple(_ENTRIES)


def entry(name: str, facts: Facts) -> dict[str, Any]:
    """The addon as a user would write it. `facts` has `cluster`, which may be empty, and `balancer_port`."""
    return {"name": name, **_ENTRIES[name](facts)}
