"""What the survey has to look at on a host, given its options."""

from __future__ import annotations

from typing import Any

from ....module_utils._base.paths import Layout
from ....module_utils._kube.api import url_for
from ..._formats import tokens
from ..._formats.registries import tls_files
from ..._options.resolve import DEFAULT_FILES
from ..._options.settings import Settings
from .model import Host
from .node import identify, outside_runtime

OUTSIDE_CONTAINERD_CONFIG = "/etc/containerd/config.toml"


def argument_key(argument: str) -> str:
    return argument.lstrip("-").partition("=")[0].rstrip("+-")


def argument_value(arguments: tuple[str, ...], key: str) -> str:
    return next((item.partition("=")[2] for item in reversed(arguments) if argument_key(item) == key), "")


def wanted(host: Host) -> dict[str, list[str]]:
    """Files to read, directories and sockets to list, and groups to look up."""
    settings, runtime = host.settings, outside_runtime(host)
    named = [
        settings[key]
        for key in ("token-file", "agent-token-file", "flannel-conf", "flannel-cni-conf", "private-registry")
    ]
    read = [
        *DEFAULT_FILES,
        *settings.wanted,
        *named,
        settings["config"],
        settings["resolv-conf"],
        f"{settings['config']}.d",
        settings["image-credential-provider-config"],
        argument_value(settings["kubelet-arg"], "config"),
        settings["datastore-cafile"],
        OUTSIDE_CONTAINERD_CONFIG if "containerd" in runtime else "",
    ]
    listed = [
        settings["image-credential-provider-bin-dir"],
        settings["resolv-conf"],
        *tls_files(settings.registries),
        settings["data-dir"],
        Layout(settings["data-dir"]).images,
        host.cloud_controller.path,
        argument_value(settings["kube-cloud-controller-manager-arg"], "cloud-config"),
        runtime.removeprefix("unix://"),
        settings["image-service-endpoint"].removeprefix("unix://"),
    ]
    found = {"read": read, "list": listed, "groups": [settings["write-kubeconfig-group"]]}
    return {kind: sorted(set(filter(None, names))) for kind, names in found.items()}


def covered(looks: dict[str, list[str]], survey: dict[str, Any]) -> bool:
    found = {"read": survey["files"], "list": survey["listings"], "groups": survey["groups"]}
    return all(name in found[kind] for kind, names in looks.items() for name in names)


def join_token(settings: Settings) -> tuple[str, str]:
    """The bootstrap token that `token` stands for, and the CA hash that it names."""
    token = tokens.parse(settings["token"])
    return ".".join(tokens.bootstrap_token(token.secret)) if token.secret else "", token.ca_hash


def discovery(host: Host) -> dict[str, Any]:
    """For an agent with no server in the inventory."""
    settings = host.settings
    token, ca_hash = join_token(settings)
    balancer = url_for("127.0.0.1", settings["lb-server-port"])
    return {
        "url": settings["server"],
        "token": token,
        "ca_hash": ca_hash,
        "node_name": identify(host, {}, [], {}).name,
        "ca_file": Layout(host.record.get("data_dir", settings["data-dir"])).node_ca,
        "member_urls": [settings["server"], balancer] if host.survey.get("identity_expiry") else [],
    }
