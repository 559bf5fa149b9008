"""The certificates that a server issues to itself."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._base.urls import url_for
from ....module_utils._model.key_state import FIRST_ADMINS
from ....module_utils._model.key_steps import IssueCertificates, Leaf, PersonalKubeconfig, SharedKubeconfig
from ....module_utils._pki.lifetime import DAY, YEAR
from ..._options.lifetime import seconds
from ..._options.network import is_dns_name
from ..state.model import Host
from ..state.node import Node
from ..state.situation import Situation
from . import common
from .common import SERVER_USER
from .control_plane import FRONT_PROXY_CLIENT

KUBELET_CLIENT = "slipway:kube-apiserver"
CLOUD_CONTROLLER = "slipway:cloud-controller-manager"
# The API server rereads this file every five minutes, and keeps its connection to a kubelet that refuses the old
# certificate. So the half of the lifetime that is left at a renewal must exceed five minutes.
SHORTEST = {"kubelet-client": 12 * 60}


def leaf(
    ca: str, name: str, groups: Sequence[str] = (), usages: Sequence[str] = ("client",), hosts: Sequence[str] = ()
) -> Leaf:
    return Leaf(ca, name, list(groups), list(usages), sorted(set(filter(None, hosts))), YEAR)


def _lasting(host: Host, claims: Leaf, at_least: int = 0) -> Leaf:
    return replace(claims, lifetime=max(seconds(host.settings.variables.certificate_lifetime), at_least))


def kubelet(node: Node) -> Leaf:
    return _lasting(node.host, leaf("ca", f"system:node:{node.name}", ["system:nodes"]))


def administrator(lead: Host) -> Leaf:
    """Only a run can renew the controller's, so it gets a day at least."""
    return _lasting(lead, leaf("ca", "slipway:admin", lead.survey.keys.admins[:1]), DAY)


def public_address(node: Node) -> str:
    """Where the controller is most likely to find this server."""
    used = node.host.connection_address.lower()
    try:
        address = ipaddress.ip_address(used)
    except ValueError:
        # A name with no dot is usually an alias that only ssh knows.
        usable = "." in used and is_dns_name(used)
    else:
        usable = address.version == 4 and not address.is_loopback and node["bind-address"] in common.WILDCARDS
    return used if usable else next(iter(node["node-external-ip"]), node.ip)


def spec(node: Node, situation: Situation) -> IssueCertificates:
    cluster, variables, survey = situation.cluster, node.host.settings.variables, node.host.survey
    service = [
        "kubernetes",
        "kubernetes.default",
        "kubernetes.default.svc",
        f"kubernetes.default.svc.{cluster['cluster-domain']}",
    ]
    local = ["localhost", "127.0.0.1", "::1", node.name, *node.ips]
    api_hosts = [
        *service,
        *(str(ipaddress.ip_network(network)[1]) for network in cluster["service-cidr"]),
        *local,
        node.advertised,
        public_address(node),
        variables.api_endpoint,
        variables.api_vip.address,
        *(entry["address"] for entry in node.extra_addresses),
        *node["tls-san"],
    ]
    both = ("client", "server")
    logins = survey.logins if variables.user_kubectl else survey.logins[:1]
    leaves = {
        "admin": leaf("ca", SERVER_USER, ["system:masters"]),
        "etcd": leaf("etcd-ca", "etcd", usages=both, hosts=local),
        "etcd-client": leaf("etcd-ca", "etcd-client"),
        "front-proxy-client": leaf("front-proxy-ca", FRONT_PROXY_CLIENT),
        "kube-apiserver": leaf("ca", "kube-apiserver", usages=["server"], hosts=api_hosts),
        "kubelet-client": leaf("ca", KUBELET_CLIENT),
        **{
            name: leaf("ca", f"system:{name}", usages=both, hosts=local)
            for name in ("kube-controller-manager", "kube-scheduler")
        },
    }
    if situation.keys.admins[0] != FIRST_ADMINS:
        # Unlike system:masters, this group's rights can be taken away.
        leaves["administrator"] = leaf("ca", SERVER_USER, situation.keys.admins[:1])
    if node.datastore:
        del leaves["etcd"], leaves["etcd-client"]
    if node.host.cloud_controller.provider:
        leaves["cloud-controller-manager"] = leaf("ca", CLOUD_CONTROLLER, usages=both, hosts=local)
    gid = survey.groups.get(node["write-kubeconfig-group"]) or 0
    return IssueCertificates(
        data_dir=node.layout.data,
        leaves={name: _lasting(node.host, claims, SHORTEST.get(name, 0)) for name, claims in leaves.items()},
        kubelet=kubelet(node),
        context=variables.context,
        url=url_for(common.reachable(node["bind-address"]), cluster["https-listen-port"]),
        kubeconfig=SharedKubeconfig(node["write-kubeconfig"], node["write-kubeconfig-mode"], gid),
        personal_kubeconfigs=[
            PersonalKubeconfig(path, login.uid, login.gid)
            for login in logins
            if (path := f"{login.home.rstrip('/')}/.kube/config") != node["write-kubeconfig"]
        ],
    )
