"""Prepares the cluster for its nodes: permissions, settings, tokens and Node objects."""

from __future__ import annotations

import base64
import json
import secrets
import string
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._base import files, paths
from .._base.outcome import Outcome
from .._base.waiting import wait_for
from .._kube import kubeconfig, nodes, objects
from .._kube.access import admin_api, patiently
from .._kube.api import Api
from .._model.cluster import LASTING
from .._model.node_steps import Admit, ClusterSetup
from . import users
from .record import cluster_record

SECRETS = "/api/v1/namespaces/kube-system/secrets"
TOKEN_LABEL = "slipway.k8s/token"
RUN_TOKEN_SECONDS = 15 * 60


def admit(spec: Admit, check_mode: bool) -> Outcome:
    api, outcome = admin_api(spec.access), Outcome()
    layout = spec.access.layout
    ca = outcome.output["ca"] = files.read_text(layout.key("ca.crt")) or ""

    def work() -> None:
        if spec.cluster:
            _cluster(api, spec.cluster, ca, outcome, check_mode)
            # For what scrapes the kubelets, such as metrics-server.
            kubelet_ca = {"ca.crt": files.read_text(layout.key("kubelet-ca.crt")) or ""}
            objects.apply(api, _config_map(paths.KUBELET_CA_MAP, kubelet_ca), outcome, check_mode)
        for item in spec.runtime_classes:
            if api.get(objects.path_of(item)) is None:
                objects.apply(api, item, outcome, check_mode)
        nodes.admit(api, spec.nodes, outcome, check_mode)
        if spec.mint:
            outcome.change("mint a join token that lasts 15 minutes")
            if not check_mode:
                outcome.output["token"] = _mint(api)

    if spec.cluster and not check_mode:
        wait_for("the system namespaces", lambda: _missing_namespace(api), spec.timeout)
    patiently("the API", work, spec.timeout)
    return outcome


def _missing_namespace(api: Api) -> str:
    missing = [name for name in ("kube-system", "kube-public") if not api.get(f"/api/v1/namespaces/{name}")]
    return f"{missing[0]} does not exist" if missing else ""


def _cluster(api: Api, cluster: ClusterSetup, ca: str, outcome: Outcome, check_mode: bool) -> None:
    for item in cluster.objects:
        objects.apply(api, item, outcome, check_mode)
    for item in cluster.surplus:
        objects.delete(api, item, outcome, check_mode)
    recorded = cluster_record(api)
    _administrators(api, cluster, bool(recorded.settings), outcome, check_mode)
    users.converge(api, cluster.users, outcome, check_mode)
    # Only remove_node takes a server off this list.
    servers = {**recorded.servers, **cluster.servers}
    # A run that rebuilds the servers of an external etcd is planned before this record can be read.
    kept = {key: value for key, value in recorded.settings.items() if key in LASTING}
    data = {"format": str(paths.FORMAT), "settings": json.dumps({**kept, **cluster.settings}, sort_keys=True)}
    objects.apply(api, _config_map(paths.CLUSTER_MAP, {**data, **server_lists(servers)}), outcome, check_mode)
    if api.get(paths.NODE_PINS) is None and not check_mode:
        api.create(paths.CONFIG_MAPS, _config_map("slipway-nodes", {}))
    authority = {"server": cluster.endpoint, "certificate-authority-data": base64.b64encode(ca.encode()).decode()}
    public = {**kubeconfig.document("", authority, {}), "users": [], "contexts": []}
    info = _config_map("cluster-info", {"kubeconfig": json.dumps(public)}, "kube-public")
    objects.apply(api, info, outcome, check_mode)
    _standing_tokens(api, cluster.tokens, outcome, check_mode)


def _administrators(api: Api, cluster: ClusterSetup, exists: bool, outcome: Outcome, check_mode: bool) -> None:
    """A group that the operator has taken out of the binding stays out."""
    wanted = cluster.administrators
    if not wanted:
        return
    bound = (api.get(objects.path_of(wanted)) or {}).get("subjects") or ()
    kept = [each for each in wanted["subjects"] if not exists or each in bound or each["name"] == cluster.new_admins]
    if kept:
        objects.apply(api, {**wanted, "subjects": kept}, outcome, check_mode)
    else:
        outcome.notices.append(
            f"The administrators' access was revoked by hand in {objects.label_of(wanted)}, and stays so. "
            "For a new kubeconfig, run the playbook rotate with slipway_rotate=admins."
        )


def server_lists(servers: Mapping[str, str]) -> dict[str, str]:
    return {"members": json.dumps(servers, sort_keys=True), "servers": json.dumps(sorted(set(servers.values())))}


def _config_map(name: str, data: Mapping[str, str], namespace: str = "kube-system") -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data}


def _standing_tokens(api: Api, tokens: Sequence[Sequence[str]], outcome: Outcome, check_mode: bool) -> None:
    wanted = [
        _token(identifier, secret, "standing", paths.STANDING_TOKEN_GROUP, {"usage-bootstrap-signing": "true"})
        for identifier, secret in tokens
    ]
    found = api.items(f"{SECRETS}?labelSelector={TOKEN_LABEL}%3Dstanding")
    for item in wanted:
        objects.apply(api, item, outcome, check_mode)
    names = {item["metadata"]["name"] for item in wanted}
    revoked = [item for item in found if item["metadata"]["name"] not in names]
    for item in revoked:
        objects.delete(api, {**item, "apiVersion": "v1", "kind": "Secret"}, outcome, check_mode)
    if revoked and not wanted:
        outcome.notices.append("No token is set now, so the old one is revoked and joins no more agents.")
    elif len(wanted) < len(found):
        outcome.notices.append(
            "Only one of token and agent-token is set now, so the other is revoked and joins no more agents."
        )


def _mint(api: Api) -> str:
    text = "".join(secrets.choice(string.ascii_lowercase + string.digits) for __ in range(22))
    end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + RUN_TOKEN_SECONDS))
    api.create(SECRETS, _token(text[:6], text[6:], "run", paths.RUN_TOKEN_GROUP, {"expiration": end}))
    return f"{text[:6]}.{text[6:]}"


def revoke(api: Api, token: str) -> None:
    api.delete(f"{SECRETS}/bootstrap-token-{token.partition('.')[0]}")


def _token(identifier: str, secret: str, kind: str, group: str, extra: Mapping[str, str]) -> dict[str, Any]:
    data = {
        "token-id": identifier,
        "token-secret": secret,
        "usage-bootstrap-authentication": "true",
        "auth-extra-groups": group,
        **extra,
    }
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "bootstrap.kubernetes.io/token",
        "metadata": {
            "name": f"bootstrap-token-{identifier}",
            "namespace": "kube-system",
            "labels": {TOKEN_LABEL: kind},
        },
        "data": {key: base64.b64encode(value.encode()).decode() for key, value in data.items()},
    }
