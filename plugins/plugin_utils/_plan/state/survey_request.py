"""What the survey has to look at on a host, given its options."""

from __future__ import annotations

from collections.abc import Iterable
from posixpath import normpath

from ....module_utils._base.paths import KUBELET_DIR, Layout
from ....module_utils._base.urls import url_for
from ....module_utils._model.survey import DiscoverCluster, ReadHost, Survey
from ..._formats import containerd, cron, tokens
from ..._formats.registries import tls_files
from ..._options.resolve import DEFAULT_FILES
from ..._options.settings import Settings
from .model import Host
from .node import external_runtime, identify

EXTERNAL_CONTAINERD_CONFIG = "/etc/containerd/config.toml"


def argument_key(argument: str) -> str:
    return argument.lstrip("-").partition("=")[0].rstrip("+-")


def argument_value(arguments: tuple[str, ...], key: str) -> str:
    return next((item.partition("=")[2] for item in reversed(arguments) if argument_key(item) == key), "")


def provider_option(settings: Settings, part: str) -> str:
    """The kubelet's argument of the same name wins over the option."""
    name = f"image-credential-provider-{part}"
    return argument_value(settings["kubelet-arg"], name) or settings[name]


def kubelet_dir(settings: Settings) -> str:
    """Empty for the kubelet's default."""
    given = argument_value(settings["kubelet-arg"], "root-dir")
    return "" if not given or normpath(given) == KUBELET_DIR else normpath(given)


def wanted(host: Host) -> ReadHost:
    settings, runtime = host.settings, external_runtime(host)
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
        provider_option(settings, "config"),
        argument_value(settings["kubelet-arg"], "config"),
        settings["datastore-cafile"],
        EXTERNAL_CONTAINERD_CONFIG if "containerd" in runtime else "",
    ]
    listed = [
        provider_option(settings, "bin-dir"),
        kubelet_dir(settings),
        cron.zone_file(settings["etcd-snapshot-schedule-cron"]),
        *(each.path for each in settings.variables.runtimes.values()),
        *containerd.programs_in(settings.variables.containerd_config),
        settings["resolv-conf"],
        *tls_files(settings.registries),
        settings["data-dir"],
        Layout(settings["data-dir"]).images,
        host.cloud_controller.path,
        argument_value(settings["kube-cloud-controller-manager-arg"], "cloud-config"),
        runtime.removeprefix("unix://"),
        settings["image-service-endpoint"].removeprefix("unix://"),
    ]
    return ReadHost(settings["data-dir"], _set(read), _set(listed), _set([settings["write-kubeconfig-group"]]))


def _set(names: Iterable[str]) -> list[str]:
    return sorted(set(filter(None, names)))


def combined(earlier: ReadHost, later: ReadHost) -> ReadHost:
    read, listed = _set([*earlier.read, *later.read]), _set([*earlier.listed, *later.listed])
    return ReadHost(later.data_dir, read, listed, _set([*earlier.groups, *later.groups]))


def covered(asked: ReadHost, survey: Survey) -> bool:
    pairs = ((asked.read, survey.files), (asked.listed, survey.listings), (asked.groups, survey.groups))
    return all(name in found for names, found in pairs for name in names)


def join_token(settings: Settings) -> tuple[str, str]:
    """The bootstrap token that `token` stands for, and the CA hash that it names."""
    token = tokens.parse(settings["token"])
    return ".".join(tokens.bootstrap_token(token.secret)) if token.secret else "", token.ca_hash


def discovery(host: Host) -> DiscoverCluster:
    settings = host.settings
    token, ca_hash = join_token(settings)
    balancer = url_for("127.0.0.1", settings["lb-server-port"])
    return DiscoverCluster(
        url=settings["server"],
        token=token,
        ca_hash=ca_hash,
        node_name=identify(host, {}, [], {}).name,
        ca_file=Layout(host.data_dir).node_ca,
        member_urls=[settings["server"], balancer] if host.survey.identity_expiry else [],
    )
