"""servicelb: writes nodes' addresses into the status of LoadBalancer Services. kube-proxy then forwards them."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .._base import paths
from .._kube import json_annotations, nodes
from .._kube.api import FIELD_MANAGER
from .._kube.rivals import METALLB
from .._model import packaged
from .._model.access import Access
from .._model.host_settings import TUNNEL_OVERHEAD
from .._model.packaged import Packaged, PortReport, port_name
from .._model.serialization import WrongShapeError, load
from . import servicelb_addresses
from .controller import Controller, Subject
from .servicelb_addresses import Cluster, Decision, Node, Service

SERVICE_NAME = "kubernetes.io/service-name"
KUBE_PROXY_PORT = 10256
LONGEST_HOLDER = 40


def reserved_ports(settings: Mapping[str, Any]) -> dict[str, str]:
    etcd = (paths.ETCD_CLIENT_PORT, paths.ETCD_PEER_PORT, paths.ETCD_METRICS_PORT)
    tunnel = settings["network"]["backend"] in TUNNEL_OVERHEAD
    return {
        port_name(22): "SSH",
        port_name(settings["https-listen-port"]): "the Kubernetes API",
        **dict.fromkeys(map(port_name, etcd), "etcd"),
        port_name(paths.KUBELET_PORT): "the kubelet",
        port_name(KUBE_PROXY_PORT): "kube-proxy",
        **({port_name(settings["network"]["port"], "UDP"): "the pod network"} if tunnel else {}),
    }


def node_summary(node: Mapping[str, Any]) -> Node:
    labels, listed = node["metadata"].get("labels") or {}, (node.get("status") or {}).get("addresses") or ()
    try:
        report = load(PortReport, json_annotations.read(node, packaged.PORTS))
    except WrongShapeError:
        report = PortReport()
    holders = {port: str(holder)[:LONGEST_HOLDER] for port, holder in report.holders.items()}
    return Node(
        name=node["metadata"]["name"],
        ready=nodes.summary(node).ready,
        internal=[entry["address"] for entry in listed if entry["type"] == "InternalIP"],
        external=[entry["address"] for entry in listed if entry["type"] == "ExternalIP"],
        report=PortReport(holders, list(map(str, report.local))),
        enabled=labels.get(packaged.ENABLE_LB),
        pool=labels.get(packaged.LB_POOL),
    )


def service_summary(service: Mapping[str, Any]) -> Service | None:
    metadata, wanted = service["metadata"], service["spec"]
    if wanted.get("type") not in ("LoadBalancer", "NodePort"):
        return None
    ports = wanted.get("ports") or ()
    node_ports = [port_name(port["nodePort"], port.get("protocol")) for port in ports if port.get("nodePort")]
    published = ((service.get("status") or {}).get("loadBalancer") or {}).get("ingress") or ()
    writers = [
        entry["manager"]
        for entry in metadata.get("managedFields") or ()
        if "f:ingress" in entry.get("fieldsV1", {}).get("f:status", {}).get("f:loadBalancer", {})
    ]
    return Service(
        namespace=metadata["namespace"],
        name=metadata["name"],
        uid=metadata["uid"],
        version=metadata["resourceVersion"],
        created=metadata["creationTimestamp"],
        balanced=wanted["type"] == "LoadBalancer" and not wanted.get("loadBalancerClass"),
        ports=[port_name(port["port"], port.get("protocol")) for port in ports],
        node_ports=[*node_ports, *map(port_name, filter(None, [wanted.get("healthCheckNodePort")]))],
        families=[6 if family == "IPv6" else 4 for family in wanted.get("ipFamilies") or ("IPv4",)],
        local=wanted.get("externalTrafficPolicy") == "Local",
        pool=(metadata.get("labels") or {}).get(packaged.LB_POOL, ""),
        asks_for_address=bool(wanted.get("loadBalancerIP")),
        published=[entry.get("ip", "") for entry in published],
        foreign=bool(published and writers) and FIELD_MANAGER not in writers,
    )


def _serving_nodes(endpoint_slice: Mapping[str, Any]) -> tuple[str, frozenset[str]]:
    metadata = endpoint_slice["metadata"]
    ready = (each for each in endpoint_slice.get("endpoints") or () if each.get("conditions", {}).get("ready", True))
    names = frozenset(each["nodeName"] for each in ready if each.get("nodeName"))
    return f"{metadata['namespace']}/{metadata['labels'][SERVICE_NAME]}", names


def _recorded(pins: Mapping[str, Any]) -> dict[str, list[str]]:
    return {name: json.loads(text)["hosts"] for name, text in (pins.get("data") or {}).items()}


class ServiceLb(Controller):
    name = packaged.SERVICELB

    def __init__(
        self, access: Access, leading: Callable[[], bool], stop: threading.Event, settings: Mapping[str, Any]
    ) -> None:
        super().__init__(access, leading, stop)
        self._settings, self._on = settings, Packaged.of(settings).is_on(packaged.SERVICELB)
        self._services = self.follow("/api/v1/services", service_summary)
        if self._on:
            self._nodes = self.follow("/api/v1/nodes", node_summary)
            self._slices = self.follow(
                f"/apis/discovery.k8s.io/v1/endpointslices?labelSelector={SERVICE_NAME}", _serving_nodes
            )
            self._pins = self.follow(f"{paths.CONFIG_MAPS}?fieldSelector=metadata.name%3Dslipway-nodes", _recorded)
            self._metallb = self.follow(METALLB, bool)

    def reconcile(self) -> None:
        services: dict[str, Service] = self._services.objects or {}
        if self._on and not self._metallb.objects:
            decisions = self._decide(list(services.values()))
        else:
            decisions = {
                key: Decision() for key, service in services.items() if service.balanced and not service.foreign
            }
        changed = [key for key, decision in decisions.items() if [*decision.addresses] != [*services[key].published]]
        # Addresses are taken away first, so that two Services never have one port.
        for key in sorted(changed, key=lambda key: set(services[key].published) <= set(decisions[key].addresses)):
            service = services[key]
            self.write_once(service.uid, service.version, partial(self._publish, service, decisions[key]))
        self.warn(
            {
                Subject("Service", services[key].namespace, services[key].name, services[key].uid): decision.warning
                for key, decision in decisions.items()
                if decision.warning
            }
        )

    def _decide(self, services: list[Service]) -> dict[str, Decision]:
        endpoints: dict[str, set[str]] = {}
        for key, names in (self._slices.objects or {}).values():
            endpoints.setdefault(key, set()).update(names)
        ranges = [*self._settings["cluster-cidr"], *self._settings["service-cidr"]]
        cluster = Cluster(next(iter((self._pins.objects or {}).values()), {}), reserved_ports(self._settings), ranges)
        return servicelb_addresses.decide(services, list((self._nodes.objects or {}).values()), endpoints, cluster)

    def _publish(self, service: Service, decision: Decision) -> None:
        status = {"loadBalancer": {"ingress": [{"ip": address} for address in decision.addresses] or None}}
        # With resourceVersion the write fails if the ports have changed since they were judged.
        body = {"metadata": {"resourceVersion": service.version}, "status": status}
        self.api.patch(f"/api/v1/namespaces/{service.namespace}/services/{service.name}/status", body)
