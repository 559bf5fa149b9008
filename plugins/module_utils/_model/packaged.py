"""The packaged components: which a cluster has, and the names by which servers and nodes work together on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .serialization import load

NAMES = ("servicelb", "local-storage", "traefik", "metrics-server", "network-policy")
SERVICELB, LOCAL_STORAGE, TRAEFIK, METRICS_SERVER, NETWORK_POLICY = NAMES
# In the cluster's settings. A cluster that has never had a packaged component lacks it.
KEY = "packaged"
# On each of their API objects, with the component's name.
LABEL = "slipway.k8s/packaged"

# k3s's labels of nodes and Services.
LB_LABEL_PREFIX = "svccontroller.k3s.cattle.io/"
ENABLE_LB, LB_POOL = f"{LB_LABEL_PREFIX}enablelb", f"{LB_LABEL_PREFIX}lbpool"

# k3s's name, so that a StorageClass written for k3s works here.
PROVISIONER = "rancher.io/local-path"
STORAGE_CLASS = "local-path"
DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
DEFAULT_INGRESS_CLASS = "ingressclass.kubernetes.io/is-default-class"
METRICS_API = "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io"

# Annotations of a Node, in JSON. A node can write its own, so the servers believe them only about that node.
PORTS = "slipway.k8s/load-balancer-ports"
TO_MAKE, MADE = "slipway.k8s/volumes-to-make", "slipway.k8s/volumes-made"
TO_REMOVE, REMOVED = "slipway.k8s/volumes-to-remove", "slipway.k8s/volumes-removed"


@dataclass(frozen=True)
class Packaged:
    """Part of the cluster's settings, so its field names are a stored format."""

    # What slipway_packaged last listed, or else what the cluster began with.
    given: Sequence[str] = field(default_factory=list)
    # Why each of these is off all the same.
    off: Mapping[str, str] = field(default_factory=dict)
    storage_path: str = ""

    @staticmethod
    def of(settings: Mapping[str, Any]) -> "Packaged":
        return load(Packaged, settings.get(KEY, {}))

    def is_on(self, name: str) -> bool:
        return name in self.given and name not in self.off

    def why_off(self, name: str) -> str:
        return self.off.get(name, "slipway_packaged does not list it")


@dataclass(frozen=True)
class PortReport:
    """What a node says of the ports of LoadBalancer Services, each written as `80/TCP`."""

    # Who holds each port. Empty for one that is free. A port that is not listed has not been checked.
    holders: Mapping[str, str] = field(default_factory=dict)
    # Those of its external addresses that are on an interface, and so not behind NAT.
    local: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class VolumeRecord:
    """A host's note of a directory that it has made. Its field names are a stored format."""

    # The PersistentVolume's name, and its claim as `namespace/name`.
    name: str
    claim: str
    path: str


@dataclass(frozen=True)
class LocalVolume:
    """A PersistentVolume of local-storage."""

    name: str
    uid: str
    version: str
    claim: str
    node: str
    path: str
    # Whether its node has made the directory.
    made: bool
    # Its claim is gone, and its reclaim policy is Delete.
    to_delete: bool


def port_name(number: int, protocol: str = "") -> str:
    return f"{number}/{protocol or 'TCP'}"
