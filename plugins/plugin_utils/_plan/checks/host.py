"""Faults that one host has, given its options and its cluster."""

from __future__ import annotations

import os
from collections.abc import Iterator
from urllib.parse import urlsplit

from ....module_utils._base import paths
from ..._formats import cron, tokens
from ..._formats.faults import Fault
from ..components import cloud, control_plane, hardening, node_labels, node_services, provision, selinux
from ..state import cluster as cluster_settings
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_key, argument_value, kubelet_dir
from . import kubelet as kubelet_checks
from . import network as network_checks
from . import other_software, removed_flags, support, unset
from . import resources as resource_checks
from . import runtime as runtime_checks
from . import sources as source_checks

# Arguments on which other parts rely, and the option that changes all of them together.
RESERVED = {
    "kube-apiserver-arg": {
        "secure-port": "Use https-listen-port.",
        "bind-address": "Use the option bind-address.",
        "advertise-address": "Use the option advertise-address.",
        "service-cluster-ip-range": "Use service-cidr.",
        **dict.fromkeys(("etcd-servers", "etcd-prefix"), "Remove it. The cluster would lose sight of its data."),
        "encryption-provider-config": "Use secrets-encryption-provider. Other keys cannot read the stored Secrets.",
        "anonymous-auth": "Remove it. Anonymous access is already limited to the health checks and cluster-info.",
    },
    "kube-controller-manager-arg": {
        "cluster-cidr": "Use the option cluster-cidr.",
        "service-cluster-ip-range": "Use service-cidr.",
    },
    "kubelet-arg": {
        "hostname-override": "Use node-name.",
        "node-ip": "Use the option node-ip.",
        "node-labels": "Use node-label.",
        "register-with-taints": "Use node-taint.",
        **dict.fromkeys(("kubeconfig", "bootstrap-kubeconfig", "cert-dir"), "Remove it."),
        "container-runtime-endpoint": "Use the option container-runtime-endpoint.",
    },
    cloud.OPTION: {"cloud-provider": "Use provider in slipway_cloud_controller."},
    "kube-proxy-arg": {"hostname-override": "Use node-name."},
    "etcd-arg": {
        **dict.fromkeys(
            ("name", "initial-cluster", "initial-cluster-state", "initial-cluster-token", "force-new-cluster"),
            "Remove it.",
        ),
        **dict.fromkeys(("data-dir", "wal-dir"), "Use the option data-dir, or mount a disk at <data-dir>/server/db."),
        **dict.fromkeys(
            ("initial-advertise-peer-urls", "listen-peer-urls", "advertise-client-urls", "listen-client-urls"),
            "Use node-ip.",
        ),
        "listen-metrics-urls": "Use etcd-expose-metrics.",
    },
}
ONLY_KUBEADM = (
    "Only a kubeadm cluster can be adopted. Uninstall that first, or see docs/guides/coming-from-k3s.md on how to move."
)
REJOIN = "Set it back. To change it, take the host out with remove_node and run site.yml again."


def faults(node: Node, situation: Situation) -> Iterator[Fault]:
    for check in (
        resource_checks.faults,
        _machine,
        _ports,
        _fixed,
        _options,
        kubelet_checks.faults,
        removed_flags.faults,
        hardening.faults,
        runtime_checks.faults,
        other_software.faults,
        cloud.faults,
        source_checks.faults,
        _joining,
    ):
        for option, problem, remedy in check(node, situation):
            yield node.host.fault(option, problem, remedy)
    yield from network_checks.faults(node, situation)


def _machine(node: Node, situation: Situation) -> Findings:
    survey = node.host.survey
    if survey.rivals and not survey.kubeadm:
        by_kubeadm = all("kubeadm" in rival for rival in survey.rivals)
        remedy = "The playbook adopt takes over a kubeadm cluster. Otherwise, uninstall that first."
        yield "", f"It already runs {' and '.join(survey.rivals)}.", remedy if by_kubeadm else ONLY_KUBEADM
    ours = node.host.record.data_dir == node.layout.data or (survey.damage and not node.host.record)
    entries, records = survey.entries_of(node.layout.data), os.path.basename(node.layout.volume_records)
    # Images may be put in `agent` beforehand, and a disk mounted under `server`. reset leaves the volumes.
    kept = (records, os.path.basename(node.layout.storage)) if records in entries else ()
    for entry in () if ours else entries:
        if entry not in ("agent", "server", "lost+found", *kept) and not entry.startswith("."):
            yield (
                "data-dir",
                f"data-dir {node.layout.data} already holds {entry}.",
                "Choose an empty directory, since reset deletes it.",
            )
            break


def _ports(node: Node, situation: Situation) -> Findings:
    wanted = {f"{port.partition('/')[2]}/{port.partition('/')[0]}": "" for port in provision.ports(node, situation)}
    local = [10248, *([] if situation.cluster["disable-kube-proxy"] else [10249, 10256])]
    wanted.update({f"tcp/{port}": "" for port in local})
    if node.host.is_server:
        used = {
            paths.ETCD_METRICS_PORT: node.runs_etcd,
            10257: not node["disable-controller-manager"],
            cloud.PORT: node.host.cloud_controller.provider,
            10259: not node["disable-scheduler"],
        }
        wanted.update({f"tcp/{port}": "" for port in used if used[port]})
        wanted[f"tcp/{situation.cluster['https-listen-port']}"] = "https-listen-port"
    if not node["disable-apiserver-lb"]:
        wanted[f"tcp/{node['lb-server-port']}"] = "lb-server-port"
    # A restore under other CAs leaves a host with nothing but its record.
    joined = node.host.ca or node.host.settled or node.host.survey.damage or node.host.record
    for port, option in wanted.items():
        owner = node.host.survey.listeners.get(port)
        # On a host that has joined, the UDP port is held by our own tunnel.
        if (
            owner
            and not (port.startswith("udp") and joined)
            and not (node.host.survey.rivals or node.host.survey.kubeadm)
        ):
            protocol, __, number = port.partition("/")
            yield (
                option,
                f"{protocol.upper()} port {number} is in use by {owner}.",
                f"Stop that{f', or set {option}' if option else ''}.",
            )


def _fixed(node: Node, situation: Situation) -> Findings:
    host, record = node.host, node.host.record
    if record and host.ca and record.data_dir != node.layout.data:
        yield (
            "data-dir",
            f"data-dir is {record.data_dir} on this host, and cannot become {node.layout.data}.",
            REJOIN,
        )
    if record and host.ca and record.role != host.role:
        yield (
            "",
            f"It joined as {'a server' if record.role == 'server' else 'an agent'}, and is now in the other group.",
            REJOIN,
        )
    if not (record and host.settled):
        return
    fixed = {
        "node-name": (record.node_name, node.name),
        "container-runtime-endpoint": (record.runtime, node.external_runtime),
        "snapshotter": (record.snapshotter, node["snapshotter"]),
        **({"node-ip": (record.node_ip, node.ip)} if host.is_server else {}),
    }
    for option, (before, after) in fixed.items():
        if before != after:
            yield option, f"{option} is {before or 'unset'} on this host, and cannot become {after or 'unset'}.", REJOIN
    before, after = (each or paths.KUBELET_DIR for each in (record.kubelet_dir, kubelet_dir(host.settings)))
    if before != after:
        yield "kubelet-arg", f"The kubelet's root-dir is {before} on this host, and cannot become {after}.", REJOIN


def _options(node: Node, situation: Situation) -> Findings:
    survey = node.host.survey
    for option, reserved in RESERVED.items():
        for key in dict.fromkeys(map(argument_key, node[option])):
            if key in reserved:
                yield option, f"{option} {key} would put this component at odds with the others.", reserved[key]
    if node["resolv-conf"] and survey.kind_of(node["resolv-conf"]) != "file":
        yield (
            "resolv-conf",
            f"resolv-conf {node['resolv-conf']} is not a file on this host.",
            "Create it, or remove the option.",
        )
    group = node["write-kubeconfig-group"]
    if group and survey.groups[group] is None:
        yield "write-kubeconfig-group", f"There is no group {group} on this host.", "Create it, or name another."
    zone = cron.zone_file(node["etcd-snapshot-schedule-cron"])
    if zone and survey.kind_of(zone) != "file":
        problem = f"This host does not know the schedule's time zone: there is no {zone}."
        yield "etcd-snapshot-schedule-cron", problem, "Use a name from `timedatectl list-timezones`, or install tzdata."
    if not node.host.is_server:
        found: list[Fault] = []
        shared = situation.cluster["network"]
        network = cluster_settings.network_of(node.host, shared, situation.cluster["cluster-cidr"], found)
        yield from (("flannel-conf", fault.problem, fault.remedy) for fault in found)
        if any(network[key] != shared[key] for key in shared):
            yield (
                "flannel-conf",
                f"The cluster's pod network has {cluster_settings.shown(shared)}.",
                "Give all nodes the same Backend.",
            )
    if node["flannel-cni-conf"] and not node_services.has_pod_network(node, situation):
        yield "flannel-cni-conf", "This node has no built-in pod network to use flannel-cni-conf.", "Remove it."


def _joining(node: Node, situation: Situation) -> Findings:
    if not situation.by_token:
        named = urlsplit(node["server"]).hostname
        if named and named not in situation.server_names:
            yield (
                "server",
                f"server names {named}, which is none of the inventory's servers.",
                "Remove it, or add that name to tls-san.",
            )
        expected = tokens.parse(node["token"]).ca_hash
        if expected and expected not in (situation.ca, *situation.node_keys.earlier_cas):
            yield (
                "token",
                "The token names the CA of another cluster.",
                "Keep only its secret: the part after the last colon.",
            )
        return
    alone = "An agent that joins by token cannot do this. List the servers in the inventory."
    for label in filter(node_labels.restricted, node_labels.labels(node)):
        yield "node-label", f"Only a server can set the label {label}.", alone
    recorded = node.host.record.taints if node.host.survey.identity_expiry else None
    if recorded is not None and list(recorded) != list(node["node-taint"]):
        yield "node-taint", "Only a server can change the taints of a node that has joined.", alone
    for option in ("node-external-ip", "node-internal-dns", "node-external-dns"):
        if node[option]:
            yield option, f"Only a server can publish {option}.", alone


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    yield from node.host.settings.warnings
    yield from source_checks.warnings(node, situation)
    yield from resource_checks.warnings(node)
    yield from cloud.warnings(node)
    yield from network_checks.warnings(node, situation)
    if node.host.is_server and control_plane.own_authentication(node):
        yield "With oidc-* arguments, only RBAC limits anonymous requests, so /version is public too."
    if argument_value(node["kube-apiserver-arg"], "authentication-config"):
        yield "Your authentication-config decides what anonymous requests reach. The balancers need /readyz."
    yield from runtime_checks.warnings(node, situation)
    yield from other_software.warnings(node, situation)
    yield from support.warnings(node, situation)
    if node["alsologtostderr"] and not node["log"]:
        yield "alsologtostderr adds nothing without log: the components already write to the journal."
    yield from selinux.warnings(node)
    yield from removed_flags.warnings(node)
    yield from unset.warnings(node)
    yield from hardening.warnings(node, situation)
    yield from kubelet_checks.warnings(node)
