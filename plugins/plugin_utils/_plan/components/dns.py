"""The DNS addon, from whichever provider `slipway_dns` names."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..._formats import releases
from ..._options.dns import Dns
from . import coredns, dns_parts, kube_dns

PROVIDERS = {"coredns": coredns.objects, "kube-dns": kube_dns.objects}
LABELS = {**dns_parts.SELECTOR, "app.kubernetes.io/managed-by": "slipway"}
KUBE_DNS_IMAGES = {
    "kubedns": "dns/k8s-dns-kube-dns:1.26.7",
    "dnsmasq": "dns/k8s-dns-dnsmasq-nanny:1.26.7",
    "sidecar": "dns/k8s-dns-sidecar:1.26.7",
    "autoscaler": "cpa/cluster-proportional-autoscaler:v1.9.0",
}


def provider(cluster: Mapping[str, Any], dns: Dns) -> str:
    return dns.provider or ("none" if "coredns" in cluster["disable"] else "coredns")


def objects(cluster: Mapping[str, Any], dns: Dns, nodes: int) -> list[dict[str, Any]]:
    chosen = provider(cluster, dns)
    if chosen == "none":
        return []
    named = _images(dns, cluster["versions"]["kubernetes"], cluster["system-default-registry"])
    items = PROVIDERS[chosen](cluster, dns, named, nodes)
    return json.loads(json.dumps([{**item, "metadata": {**item["metadata"], "labels": LABELS}} for item in items]))


def images(dns: Dns, version: str, registry: str) -> list[str]:
    return list(_images(dns, version, registry).values())


def _images(dns: Dns, version: str, registry: str) -> dict[str, str]:
    if dns.provider == "none":
        return {}
    if dns.provider == "kube-dns":
        defaults = {name: f"{registry or releases.DEFAULT_REGISTRY}/{path}" for name, path in KUBE_DNS_IMAGES.items()}
    else:
        defaults = {"coredns": releases.dns_image(version, registry)}
    return {**defaults, **dns.images}
