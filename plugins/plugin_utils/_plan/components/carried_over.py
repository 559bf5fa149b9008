"""What the inventory has to say, for a node to stay as kubeadm had it."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ....module_utils._host.resolvers import FILES
from ....module_utils._model.adoption import MANIFESTS
from ..._formats.releases import DEFAULT_REGISTRY
from ..._kubeadm import arguments, configurations
from ..._kubeadm.installation import API_SERVER, CONTROL_PLANE, ETCD, MANAGER, SCHEDULER, Installation
from ..._options.table import BY_NAME
from ..state.adoption import Adoption
from ..state.node import Node
from ..state.situation import Situation
from . import node_services


@dataclass(frozen=True)
class CarriedOver:
    # Those at their default too, since the inventory may not contradict them either.
    options: Mapping[str, Any]
    # The kubelet's settings that have no flag, by dotted path.
    patch: Mapping[str, Any]
    # What has no place in Slipway, in words.
    lost: Sequence[str]


def domain(adoption: Adoption) -> str:
    return str((adoption.configuration.get("networking") or {}).get("dnsDomain") or "cluster.local")


def keeps_own_dns(adoption: Adoption) -> bool:
    """Slipway's CoreDNS would not do what this cluster's DNS does, or its image may be out of reach."""
    server = adoption.first.found.server
    usual = configurations.is_usual_corefile(server.corefile, domain(adoption))
    return not (usual and server.dns_image.startswith(f"{DEFAULT_REGISTRY}/coredns/coredns:"))


def of(node: Node, situation: Situation, adoption: Adoption) -> CarriedOver:
    own, shared = adoption.of(node), _shared(adoption, adoption.first)
    ours = {
        **node_services.kubelet_config(node, situation),
        "clusterDNS": shared["cluster-dns"],
        "clusterDomain": shared["cluster-domain"],
    }
    kubelet, patch, lost = configurations.kubelet(own.kubelet, own.kubelet_settings, ours)
    if any(each.other_pods for each in adoption.installations.values() if each.is_server == own.is_server):
        kubelet.append(f"pod-manifest-path={MANIFESTS}")
    proxy: list[str] = []
    if text := adoption.first.found.server.proxy_configuration:
        proxy, more = configurations.kube_proxy(text, ",".join(shared["cluster-cidr"]))
        lost += more
    resolver = own.kubelet_settings.get("resolvConf") or ""
    options = {
        "node-name": own.node_name,
        "node-ip": _addresses(own, adoption),
        "container-runtime-endpoint": own.runtime,
        **({"resolv-conf": resolver} if resolver and resolver not in FILES else {}),
        "kubelet-arg": kubelet,
        "kube-proxy-arg": proxy,
    }
    if own.is_server:
        options.update({**_shared(adoption, own), **_server(own, shared, options["node-ip"])})
        lost += [f"{extra} of {name}" for name in CONTROL_PLANE for extra in own.pod(name).extras]
    return CarriedOver(options, patch, lost)


def _addresses(own: Installation, adoption: Adoption) -> list[str]:
    reported = adoption.view.node(own.node_name).address or own.pod(API_SERVER).value("advertise-address")
    return own.kubelet.listed("node-ip") or list(filter(None, [reported]))


def _shared(adoption: Adoption, server: Installation) -> dict[str, Any]:
    api, found = server.pod(API_SERVER), adoption.first.found.server
    services, pods = api.listed("service-cluster-ip-range"), server.pod(MANAGER).listed("cluster-cidr")
    options = {
        "cluster-cidr": pods or list(BY_NAME["cluster-cidr"].default),
        "service-cidr": services,
        "cluster-dns": list(found.dns_addresses) or server.kubelet_settings.get("clusterDNS") or [],
        "cluster-domain": domain(adoption),
        "flannel-backend": "none",
        "https-listen-port": int(api.value("secure-port", "6443")),
        "service-node-port-range": api.value("service-node-port-range", BY_NAME["service-node-port-range"].default),
        "disable-kube-proxy": not found.proxy_configuration,
    }
    text = server.text("encryption-provider-config")
    if cipher := text and configurations.encryption(text)[1]:
        options["secrets-encryption-provider"] = cipher
    return options


def _server(own: Installation, shared: Mapping[str, Any], addresses: Sequence[str]) -> dict[str, Any]:
    api, etcd, suffix = own.pod(API_SERVER), own.pod(ETCD), shared["cluster-domain"]
    advertised = api.value("advertise-address")
    automatic = {
        *("kubernetes", "kubernetes.default", "kubernetes.default.svc", f"kubernetes.default.svc.{suffix}"),
        *(str(ipaddress.ip_network(network)[1]) for network in shared["service-cidr"]),
        *("localhost", "127.0.0.1", "::1", own.node_name, advertised, *addresses),
    }
    options: dict[str, Any] = {
        "advertise-address": advertised,
        "bind-address": api.value("bind-address", "0.0.0.0"),
        "tls-san": [name for name in own.certificate_hosts if name not in automatic],
        "disable-controller-manager": not own.pod(MANAGER),
        "disable-scheduler": not own.pod(SCHEDULER),
        **{f"{name}-arg": arguments.extra(name, own.pod(name), suffix) for name in CONTROL_PLANE},
        "datastore-endpoint": [] if etcd else list(own.etcd_client.endpoints),
    }
    if own.pod(MANAGER) and not own.pod(MANAGER).value("allocate-node-cidrs"):
        options[f"{MANAGER}-arg"].append("allocate-node-cidrs=false")
    if not etcd:
        options.update({f"datastore-{name}": path for name, path in own.etcd_client.tls_files.items()})
    elif any(urlsplit(url).hostname not in ("127.0.0.1", "::1") for url in etcd.listed("listen-metrics-urls")):
        options["etcd-expose-metrics"] = True
    return options
