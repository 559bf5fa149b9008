"""Translates the groups and variables of k3s-ansible. No other file knows their names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from . import layers, scalars
from .layers import Entry, Layer
from .paths import K3S_DATA_DIR
from .report import Report

MERGED_KUBECONFIG = "~/.kube/config.new"

# Ours, and the variable of theirs that stands in when ours is not set.
STAND_INS = {
    "slipway_version": "k3s_version",
    "slipway_api_endpoint": "api_endpoint",
    "slipway_registries": "registries_config_yaml",
    "slipway_airgap_dir": "airgap_dir",
    "slipway_kubeconfig": "kubeconfig",
    "slipway_manage_firewall": "manage_firewall",
}
PORT = "api_port"
SERVICE_ENVIRONMENT = "extra_service_envs"
MANIFESTS = "extra_manifests"
OUTSIDE_DATABASE = "use_external_database"

MEANINGS = {
    **{theirs: f"As `{ours}`." for ours, theirs in STAND_INS.items()},
    "kubeconfig": f"As `slipway_kubeconfig`. Its default, `{MERGED_KUBECONFIG}`, means: merge into `~/.kube/config`.",
    PORT: "The port in exported kubeconfigs. The API server listens on `https-listen-port`.",
    "token": "The option `token`.",
    "server_config_yaml": "Options of servers, as YAML text.",
    "agent_config_yaml": "Options of agents, as YAML text.",
    "extra_server_args": "Options of servers, as shell-quoted flags. They replace scalars and add to lists.",
    "extra_agent_args": "The same for agents.",
    SERVICE_ENVIRONMENT: "`NAME=value` lines, under `slipway_env`.",
    MANIFESTS: "Files on the controller. Each is an addon, after those of `slipway_addons`.",
    "k3s_server_location": f"The option `data-dir`. `{K3S_DATA_DIR}` counts as unset.",
    "cluster_context": "The context's name in exported kubeconfigs.",
    "user_kubectl": "Gives the login user on servers a kubeconfig.",
    OUTSIDE_DATABASE: "If true, `datastore-endpoint` must be set. That option alone decides.",
    "server_group": "The name of the group of servers.",
    "agent_group": "The name of the group of agents.",
}

# The value that asks for nothing, why others have no effect, and what to do instead.
IGNORED: dict[str, tuple[Any, str, str]] = {
    "extra_install_envs": (
        None,
        "k3s's install script is not run.",
        "Put proxies in slipway_env, a download site in slipway_mirror and options in slipway_config.",
    ),
    "systemd_dir": ("/etc/systemd/system", "Units are always written to /etc/systemd/system.", "Remove it."),
}
# In extra_install_envs these carry options or a version, and a cluster built without them would be another.
INSTALL_SETTINGS = re.compile(r"\b(INSTALL_K3S_(EXEC|VERSION)|K3S_\w+)\b")
NAMES = (*MEANINGS, *IGNORED)
# What an inventory's templates can use without setting it.
ROLE_DEFAULTS = {
    PORT: 6443,
    "server_group": "server",
    "agent_group": "agent",
    "k3s_server_location": K3S_DATA_DIR,
    "systemd_dir": "/etc/systemd/system",
    "cluster_context": "k3s-ansible",
    "kubeconfig": MERGED_KUBECONFIG,
}
READ_BY = {
    **dict.fromkeys(("agent_config_yaml", "extra_agent_args"), "agent"),
    **dict.fromkeys(
        ("server_config_yaml", "extra_server_args", "kubeconfig", "cluster_context", "user_kubectl", MANIFESTS),
        "server",
    ),
}

_KUBESPRAY_GROUPS = ("kube_control_plane", "kube_node", "kube-master", "kube-node")


def is_used(variables: Mapping[str, Any]) -> bool:
    # `token` and `kubeconfig` are too common to show that an inventory was written for k3s-ansible.
    return any(name in variables for name in NAMES if name not in ("token", "kubeconfig"))


def group_names(variables: Mapping[str, Any]) -> tuple[str, str]:
    server, agent = (str(variables.get(f"{role}_group") or "").strip() or role for role in ("server", "agent"))
    return server, agent


def foreign_inventory_hint(group_names: Iterable[str]) -> str:
    found = sorted(set(group_names).intersection(_KUBESPRAY_GROUPS))
    if not found:
        return ""
    return (
        f"The inventory has kubespray's groups ({', '.join(found)}), but Slipway expects `server` and `agent`. "
        "Put the control plane's hosts in `server`, and only the remaining nodes in `agent`. Servers also run etcd."
    )


def option_layers(variables: Mapping[str, Any], report: Report) -> list[Layer]:
    found = []
    if not scalars.is_empty(variables.get("token")):
        found.append(Layer("token", (Entry("token", variables["token"]),)))
    location = variables.get("k3s_server_location")
    if not scalars.is_empty(location) and str(location).rstrip("/") != K3S_DATA_DIR:
        found.append(Layer("k3s_server_location", (Entry("data-dir", location),)))
    for role in ("server", "agent"):
        for name, read in ((f"{role}_config_yaml", layers.from_config), (f"extra_{role}_args", layers.from_flags)):
            with report.reading(name):
                found += read(variables.get(name), name, role)
    return found


def check_database(variables: Mapping[str, Any], has_endpoint: bool, report: Report) -> None:
    wanted = variables.get(OUTSIDE_DATABASE)
    with report.reading(OUTSIDE_DATABASE):
        if not scalars.is_empty(wanted) and scalars.boolean(wanted) and not has_endpoint:
            report.fault(OUTSIDE_DATABASE, "No datastore is named.", "Set datastore-endpoint, or remove this.")


def conveniences(variables: Mapping[str, Any], report: Report) -> dict[str, Any]:
    """Fields of `Variables`. They change the host beyond the cluster, so only a k3s-ansible inventory turns them on."""
    whole = "k3s_version" in variables or "api_endpoint" in variables
    fields: dict[str, Any] = {"user_kubectl": whole, "manage_firewall": whole}
    if not scalars.is_empty(variables.get("user_kubectl")):
        with report.reading("user_kubectl"):
            fields["user_kubectl"] = scalars.boolean(variables["user_kubectl"])
    if not scalars.is_empty(variables.get("cluster_context")):
        with report.reading("cluster_context"):
            fields["context"] = scalars.text(variables["cluster_context"])
    elif whole:
        fields["context"] = "k3s-ansible"
    path = variables.get("kubeconfig") or (MERGED_KUBECONFIG if whole else "")
    fields["merge_kubeconfig"] = path == MERGED_KUBECONFIG and scalars.is_empty(variables.get("slipway_kubeconfig"))
    return fields
