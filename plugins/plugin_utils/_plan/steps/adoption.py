"""The steps of the playbook adopt."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....module_utils._model.adoption import (
    BEFORE,
    KUBERNETES,
    SWITCHED,
    CopyKubeadmFiles,
    FinishAdoption,
    KubeadmHost,
    TakeOver,
)
from ....module_utils._model.backup_steps import TakeSnapshot
from ....module_utils._model.cluster import ClusterView
from ....module_utils._model.key_steps import ShareKeys
from ..._kubeadm import configurations
from ..._kubeadm.installation import API_SERVER, CONTROL_PLANE, ETCD, Installation
from ..components import certificates, node_services, permissions, provision, snapshots
from ..components.stages import Components
from ..state.adoption import Adoption
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from . import cluster as cluster_steps
from . import node as node_steps
from . import server as server_steps

KUBECONFIGS = ("admin", "super-admin", "kubelet", "bootstrap-kubelet", "controller-manager", "scheduler")
# ca.crt stays, since it is no secret and other programs' files refer to it.
KEY_PAIRS = (
    *("apiserver", "apiserver-kubelet-client", "apiserver-etcd-client", "front-proxy-client", "front-proxy-ca"),
    *("etcd/ca", "etcd/server", "etcd/peer", "etcd/healthcheck-client"),
)
# With these, any of kubeadm's tokens could claim the name of any node.
JOIN_BINDINGS = ("kubeadm:kubelet-bootstrap", "kubeadm:node-autoapprove-bootstrap")
SNAPSHOT = "before-adoption"


def add(plan: Plan, adoption: Adoption, during: Situation, after: Situation, wanted: Mapping[str, Components]) -> None:
    lead = during.lead
    if lead is None:
        return
    for node in during.nodes:
        if not (spec := provision.spec(node, during)).is_done(node.host.survey.stamps):
            plan.add(node.host, Task.PROVISION, spec, supports_check_mode=True)
    _keys(plan, adoption, during, lead)
    for node in during.nodes:
        if not adoption.of(node).found.stage:
            etcd = adoption.of(node).pod(ETCD).value("data-dir") if node is lead else ""
            copy = CopyKubeadmFiles(node.layout.data, etcd, snapshots.directory(node.host))
            plan.add(node.host, Task.ADOPT_COPY, copy, check_message=f"copy {KUBERNETES} to {BEFORE}")
    if not (adoption.has_begun or during.membership.external):
        settings = snapshots.settings(lead.host, during.access(lead), after.cluster, SNAPSHOT)
        plan.add(None, Task.ADOPT_SNAPSHOT, TakeSnapshot(settings), check_message="take a snapshot")
    # The API may be down until the turn that was cut off has been finished. The nodes were admitted before it began.
    if not adoption.is_cut_off:
        admit = replace(cluster_steps.admit_spec(during, lead), mint=False)
        plan.add(None, Task.ADMIT, admit, check_message="record the cluster's settings and its nodes")
    for node in during.nodes:
        if adoption.of(node).found.stage != SWITCHED:
            turn = _take_over(adoption, during, node, lead, wanted[node.host.name])
            what = f"replace kubeadm's kubelet{' and control plane' * node.host.is_server}, with the pods running"
            plan.add(node.host, Task.TAKE_OVER, turn, check_message=what)
    finish = FinishAdoption(
        admit=replace(cluster_steps.admit_spec(after, lead), mint=False),
        kubelets={node.name: node.ips[0] for node in after.nodes},
        surplus=_surplus(adoption),
    )
    plan.add(None, Task.ADOPT_FINISH, finish, check_message="record that every host is adopted, and go on to site.yml")
    plan.lead, plan.groups["cluster"] = lead.host.name, [lead.host.name]


def _keys(plan: Plan, adoption: Adoption, situation: Situation, lead: Node) -> None:
    server_steps.keys(plan, situation, situation.servers)
    own, share = adoption.of(lead), plan.cluster_steps.get(Task.KEYS_SHARE)
    text = own.text("encryption-provider-config")
    # The claim of an external etcd may be all that a killed run left undone.
    claim = situation.access(lead) if situation.membership.external and not adoption.has_begun else None
    if share or claim:
        spec = share.spec_as(ShareKeys) if share else ShareKeys(lead.layout.data, False, None, "", {})
        spec = replace(spec, adopted=own.keys, encryption=text and configurations.encryption(text)[0], claim=claim)
        plan.add(None, Task.KEYS_SHARE, spec, check_message="take kubeadm's keys" * spec.create)
        plan.groups.setdefault("server", [lead.host.name])


def _take_over(adoption: Adoption, situation: Situation, node: Node, lead: Node, components: Components) -> TakeOver:
    own = adoption.of(node)
    spec = TakeOver(
        data_dir=node.layout.data,
        timeout=node.timeout,
        node=node.name,
        found=_to_store(own.found),
        components=components.in_order,
        ca=adoption.ca,
        servers=sorted(set(situation.known_servers.values())),
        api_url=situation.access(node if node.host.is_server else lead).api_url,
        balancer_url=node_services.api_url(node, situation),
        paths=_paths(own),
        in_use=_in_use(node, own),
    )
    if not node.host.is_server:
        return spec
    hosts = node_steps.wanted_node(node, situation).certificate_hosts
    return replace(
        spec,
        server=situation.access(node),
        programs=[own.pod(name).argv for name in CONTROL_PLANE if own.pod(name)],
        etcd_directory=own.pod(ETCD).value("data-dir"),
        member_id=next((each.id for each in own.found.server.members if each.peer_url == node.peer_url), ""),
        serving=replace(certificates.kubelet(node), ca="kubelet-ca", usages=["server"], hosts=hosts),
        encrypts=bool(own.text("encryption-provider-config")),
    )


def _to_store(found: KubeadmHost) -> KubeadmHost:
    """Without what a later run must ask the cluster for again."""
    return replace(found, server=replace(found.server, view=ClusterView()))


def _paths(own: Installation) -> list[str]:
    found = [*(pod.manifest for pod in own.pods.values()), *(f"{KUBERNETES}/{name}.conf" for name in KUBECONFIGS)]
    if own.is_server:
        directory = posixpath.dirname(own.pod(API_SERVER).value("client-ca-file"))
        names = [*(f"{name}.{part}" for name in KEY_PAIRS for part in ("crt", "key")), "ca.key", "sa.key", "sa.pub"]
        found += [f"{directory}/{name}" for name in names]
    return found


def _in_use(node: Node, own: Installation) -> list[str]:
    options = ("kubelet-arg", "kube-proxy-arg", *(f"{name}-arg" for name in CONTROL_PLANE))
    named = [part for option in options for item in node[option] for part in item.partition("=")[2].split(",")]
    mounted = [path for listed in own.other_pods.values() for path in listed]
    return [path for path in (*named, *mounted, *node.datastore.tls_files.values()) if path.startswith("/")]


def _surplus(adoption: Adoption) -> list[dict[str, Any]]:
    proxy = {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": "kube-proxy", "namespace": "kube-system"},
    }
    bindings = [permissions.binding(name, "", ()) for name in JOIN_BINDINGS]
    return [*bindings, *[proxy] * bool(adoption.first.found.server.proxy_configuration)]
