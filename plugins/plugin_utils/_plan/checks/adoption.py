"""The clusters that the playbook adopt refuses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._base import paths
from ....module_utils._base.errors import SlipwayError
from ....module_utils._base.version_numbers import numbers, series
from ....module_utils._model.adoption import ADOPTING, MANIFESTS, SWITCHED
from ....module_utils._model.cluster import ADOPTED
from ..._formats import releases, version_table
from ..._formats.faults import Fault
from ..._kubeadm import configurations, installation
from ..._kubeadm.installation import API_SERVER, ETCD, MANAGER, Installation
from ..state.adoption import Adoption
from ..state.model import Findings, Host, Request
from ..state.node import Node
from ..state.situation import Situation
from . import host as host_checks

REPAIR = "Repair that with kubeadm's tools first."
AFTERWARDS = "Remove it for now, and set it once the cluster is adopted."


def read(request: Request, faults: list[Fault]) -> Adoption | None:
    """None unless every host is one of kubeadm's, and enough is known of them to go on."""
    listed = {host.name for host in request.hosts if host.selected}
    remedy = "An adoption needs every node. Run without --limit."
    found = [Fault(name, "", "It is outside --limit.", remedy) for name in sorted(request.inventory - listed)]
    installations: dict[str, Installation] = {}
    for host in (host for host in request.hosts if host.selected):
        found += host.settings.faults
        try:
            found += [host.fault(*finding) for finding in _host(host, installations)]
        except SlipwayError as error:
            found.append(host.fault("", str(error), ""))
    if not any(host.is_server for host in request.hosts):
        found += [host.fault("", "The inventory lists no server.", "List every node.") for host in request.hosts]
    faults += found
    return None if found else Adoption(request, installations)


def _host(host: Host, installations: dict[str, Installation]) -> Findings:
    found, rivals = host.survey.kubeadm, [name for name in host.survey.rivals if "kubeadm" not in name]
    if not host.survey:
        yield "", "It could not be read.", "An adoption needs every node. Check SSH and sudo on it."
    elif rivals:
        yield "", f"It runs {' and '.join(rivals)}.", host_checks.ONLY_KUBEADM
    elif host.record and not host.record.adopted:
        yield "", "Slipway has set it up, so there is nothing to adopt.", "Run site.yml."
    elif not found:
        remedy = "Start it. A host that is not yet a node is added afterwards, by site.yml."
        yield "", "kubelet.service does not run here.", remedy
    else:
        own = installations[host.name] = installation.parse(found)
        if own.is_server != host.is_server:
            group = "server" if own.is_server else "agent"
            yield "", f"It runs {'an' if own.is_server else 'no'} API server.", f"List it in the group {group}."
        elif own.is_server and found.server.problem:
            yield "", found.server.problem, REPAIR
        else:
            yield from _kubelet(own)
            yield from _server(own) if own.is_server else ()


def _kubelet(own: Installation) -> Findings:
    if not own.node_name:
        remedy = "Turn on the rotation of its certificate, as kubeadm's manual on certificates describes."
        yield "", f"The kubelet has no {paths.KUBELET_CLIENT}.", remedy
    directory = own.kubelet.value("pod-manifest-path", own.kubelet_settings.get("staticPodPath") or MANIFESTS)
    if directory.rstrip("/") != MANIFESTS:
        yield "", f"Its static pods are in {directory}, where kubeadm does not put them.", f"Move them to {MANIFESTS}."
    if own.kubelet.value("cloud-provider"):
        problem = "Its kubelet has a cloud-provider, and such a node cannot be adopted."
        yield "", problem, "Build a new cluster, as docs/guides/cloud-controller.md says."
    if own.pods and not own.is_server:
        yield "", f"It runs {', '.join(own.pods)} without an API server.", "Slipway has no such role."


def _server(own: Installation) -> Findings:
    api, etcd, server = own.pod(API_SERVER), own.pod(ETCD), own.found.server
    for path in (path for listed in own.keys.values() for path in listed if path not in server.digests):
        yield "", f"It lacks {path}, and Slipway signs on every server.", "Copy it here."
    signer = own.pod(MANAGER).value("cluster-signing-cert-file", api.value("client-ca-file"))
    if own.text("client-ca-file").count("BEGIN CERTIFICATE") > 1 or signer != api.value("client-ca-file"):
        yield "", "The API server trusts other CAs than the one that signs.", "Leave only that one in client-ca-file."
    elif not own.signs_own_certificate:
        yield "", "The API server's certificate is not from the cluster's CA.", "Serve yours with tls-sni-cert-key."
    if api.value("kubelet-certificate-authority"):
        problem = "With kubelet-certificate-authority, it would refuse the kubelets that have been adopted."
        yield "", problem, f"Remove that flag from {api.manifest}. Slipway verifies kubelets again at the end."
    if api.value("etcd-prefix", "/registry") != "/registry":
        yield "", "Its API server has an etcd-prefix, which Slipway does not support.", "Build a new cluster."
    if text := own.text("encryption-provider-config"):
        configurations.encryption(text)
    if etcd and etcd.value("peer-trusted-ca-file") != etcd.value("trusted-ca-file"):
        yield "", "Its etcd has one CA for clients and another for peers.", "Use one for both."
    if etcd.value("wal-dir"):
        yield "", "Its etcd has a wal-dir, which Slipway does not support.", "Move the log into etcd's data directory."
    for name, pod in own.pods.items():
        if name in (API_SERVER, ETCD) and not pod.version:
            yield "", f"The image {pod.image} does not say its version.", f"Give it a tag in {pod.manifest}."


def faults(adoption: Adoption, situation: Situation) -> Iterator[Fault]:
    for node in situation.nodes:
        for check in (_versions, _for_later, _same_keys, _etcd, _node):
            yield from (node.host.fault(*finding) for finding in check(node, adoption, situation))
    known = {each.node_name for each in adoption.installations.values()}
    for name in sorted(adoption.view.nodes.keys() - known):
        remedy = "List it. If it is gone for good, delete its Node."
        yield Fault(name, "", "This node is not in the inventory.", remedy)


def _versions(node: Node, adoption: Adoption, situation: Situation) -> Findings:
    own, variables = adoption.of(node), node.host.settings.variables
    pinned = {**variables.versions, "kubernetes": variables.version}
    for package, version in adoption.versions.items():
        variable = "slipway_version" if package == "kubernetes" else "slipway_versions"
        running = own.pod(API_SERVER if package == "kubernetes" else ETCD).version
        newest = max(version_table.KUBERNETES if package == "kubernetes" else version_table.ETCD)
        if numbers(version) < releases.OLDEST[package] or series(version) > newest:
            supported = " to ".join(".".join(map(str, each)) for each in (releases.OLDEST[package], newest))
            yield (
                "",
                f"The cluster has {package} {version}.",
                f"Slipway adopts {supported}. Upgrade the cluster, or Slipway.",
            )
        elif running and running != version:
            yield "", f"It runs {package} {running}, and another server {version}.", "Finish kubeadm's upgrade first."
        elif (pinned.get(package) or version) != version:
            problem = f"The cluster has {package} {version}, not {pinned[package]}."
            yield variable, problem, f"Set {version}, and upgrade once the cluster is adopted."
    kubelet = adoption.view.node(own.node_name).version.removeprefix("v")
    if kubelet and series(kubelet) != series(adoption.versions["kubernetes"]):
        problem = f"Its kubelet is {kubelet}, and the API servers are {adoption.versions['kubernetes']}."
        yield "", problem, "Finish kubeadm's upgrade first."


def _for_later(node: Node, adoption: Adoption, situation: Situation) -> Findings:
    variables = node.host.settings.variables
    asked: Mapping[str, object] = {
        "slipway_executor": variables.executor != "systemd",
        "slipway_api_vip": variables.api_vip.address,
        "slipway_cloud_controller": variables.cloud_controller.provider,
        "slipway_hardened": variables.hardened,
        "slipway_ca": variables.ca,
        "slipway_join_phase": variables.join_phase,
    }
    for variable in filter(asked.get, asked):
        yield variable, "An adoption changes no more than it must.", AFTERWARDS


def _same_keys(node: Node, adoption: Adoption, situation: Situation) -> Findings:
    def digests(own: Installation, name: str) -> list[str]:
        return [own.found.server.digests[path] for path in own.keys.get(name, ())]

    own, first = adoption.of(node), adoption.first
    for name in own.keys if own.is_server else ():
        if digests(own, name) != digests(first, name):
            yield "", f"{own.keys[name][0]} is not the same as on {first.node_name}.", "List the nodes of one cluster."
    if own.is_server and own.text("encryption-provider-config") != first.text("encryption-provider-config"):
        yield "", f"Its encryption-provider-config is not the same as on {first.node_name}.", "Make them equal."


def _etcd(node: Node, adoption: Adoption, situation: Situation) -> Findings:
    own = adoption.of(node)
    if not own.is_server:
        return
    etcd, members = own.pod(ETCD), own.found.server.members
    if bool(etcd) == situation.membership.external:
        yield "", "Only some of the servers run etcd.", "Slipway has it on all servers, or on none."
    if not etcd:
        return
    urls = {each.pod(ETCD).value("initial-advertise-peer-urls") for each in adoption.installations.values()}
    for member in members:
        if member.learner or member.peer_url not in urls:
            yield "", f"etcd's member {member.label} is a learner, or on no listed server.", "List it, or remove it."
    peer_url, address = etcd.value("initial-advertise-peer-urls"), adoption.view.node(own.node_name).address
    if peer_url != node.peer_url and address in ("", node.ip):
        problem = f"Its etcd is at {peer_url}, and Slipway's would be at {node.peer_url}."
        yield "", problem, "Give the kubelet etcd's address as its node-ip, and etcd the port 2380."
    if len(members) == 2:
        yield "", "With two servers, restarting etcd would lose quorum.", "Add a third, or remove one."
    if own.found.server.leaves_its_disk:
        problem = f"etcd has the disk at {etcd.value('data-dir')}, and its data would leave it."
        yield "data-dir", problem, f"Bind-mount a new directory of that disk at {node.layout.data}/server/db."


def _node(node: Node, adoption: Adoption, situation: Situation) -> Findings:
    own, survey = adoption.of(node), node.host.survey
    summary = adoption.view.node(own.node_name)
    # A turn that was cut off may have left its node down.
    if not adoption.is_cut_off and not summary.ready:
        problem = f"Node {own.node_name} is not Ready ({summary.why or 'the cluster has no such node'})."
        yield "", problem, REPAIR if own.found.stage != SWITCHED else "The playbook status shows why."
    owner = survey.listeners.get(f"tcp/{node['lb-server-port']}")
    if owner and not node["disable-apiserver-lb"]:
        yield "lb-server-port", f"TCP port {node['lb-server-port']} is in use by {owner}.", "Set lb-server-port."


def is_finished(settings: Mapping[str, object]) -> bool:
    return ADOPTED in settings and ADOPTING not in settings
