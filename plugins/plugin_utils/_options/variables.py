"""The public variables that are not k3s options."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...module_utils._model.key_state import SiteCa
from ...module_utils._model.users import User
from .._formats.containerd import Runtime
from . import (
    backup,
    cloud,
    dns,
    executors,
    k3s_ansible,
    layers,
    lifetime,
    network,
    packaged,
    scalars,
    secrets,
    site_formats,
    values,
)
from . import runtimes as runtime_formats
from . import variable_formats as formats
from .access import site_ca, users, vip
from .access.vip import Vip
from .cloud import CloudController
from .dns import Dns
from .packaged import Traefik
from .report import Report, nearest, shown_key
from .table import BY_ENVIRONMENT, BY_NAME


@dataclass(frozen=True)
class Variables:
    version: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    api_endpoint: str = ""
    api_endpoint_port: int | None = None
    api_vip: Vip = field(default_factory=Vip)
    # None if it is not set. An empty list asks for none.
    users: tuple[User, ...] | None = None
    user: str = ""
    ca: SiteCa | None = None
    rotate: str = ""
    rotate_force: bool = False
    env: dict[str, str] = field(default_factory=dict, repr=False)
    dns: Dns = field(default_factory=Dns)
    cloud_controller: CloudController = field(default_factory=CloudController)
    # None if it is not set. An empty list asks for none.
    packaged: tuple[str, ...] | None = None
    traefik: Traefik = field(default_factory=Traefik)
    # As written. See READ_ONCE.
    addons: Any = field(default=None, repr=False)
    extra_manifests: Any = field(default=None, repr=False)
    addon_runner: str = "direct"
    executor: str = "systemd"
    patches: str = ""
    runtimes: dict[str, Runtime] = field(default_factory=dict)
    containerd_config: dict[str, Any] = field(default_factory=dict, repr=False)
    mirror: str = field(default="", repr=False)
    airgap_dir: str = ""
    architectures: tuple[str, ...] = ("amd64",)
    bundle_images: tuple[str, ...] = ()
    ca_certificates: tuple[str, ...] = field(default=(), repr=False)
    checksums: dict[str, str] = field(default_factory=dict)
    kubeconfig: str = ""
    merge_kubeconfig: bool = False
    context: str = ""
    cluster_name: str = "default"
    user_kubectl: bool = False
    manage_firewall: bool = False
    # Whether that was set to false, and not just left unset.
    leave_firewall: bool = False
    firewall_ports: tuple[str, ...] = ()
    confirm: str = ""
    remove: tuple[str, ...] = ()
    snapshot: str = ""
    snapshot_fetch: str = ""
    backup_passphrase: str = field(default="", repr=False)
    join_phase: str = ""
    certificate_lifetime: str = "365d"
    hardened: bool = False
    serial: str = "20%"
    allow_reboot: bool = False
    drain_timeout: int = 300
    wait_timeout: int = 180
    reboot_tasks: str = ""
    reboot_if_needed: bool = False
    status_strict: bool = False
    support_dir: str = "."
    expose_metrics: bool = False
    verify_outside: bool = False
    verify_image: str = "docker.io/library/busybox:latest"


class Variable(NamedTuple):
    help: str
    read: Callable[[Any], Any] | None = None  # gives the field that has its name, unless other code reads it


# Lowest precedence first, each with the role that it is for.
CONFIGS = {
    "slipway_config": "",
    "slipway_server_config": "server",
    "slipway_agent_config": "agent",
    "slipway_host_config": "host",
}

# fmt: off
OWN = {
    "slipway_config": Variable("Options of all hosts, as a mapping or YAML text."),
    "slipway_server_config": Variable("Options of servers."),
    "slipway_agent_config": Variable("Options of agents."),
    "slipway_host_config": Variable("Options of one host."),
    "slipway_version": Variable(
        "Kubernetes version: `1.34.3`, `v1.34.3` or `v1.34.3+k3s1`. Unset: the cluster's own, or "
        "[the default](versions.md).",
        formats.kubernetes_version),
    "slipway_versions": Variable(
        "Versions of `etcd`, `containerd`, `runc`, `cni` and `helm`.", formats.component_versions),
    "slipway_api_endpoint": Variable(
        "Host, or host and port, in exported kubeconfigs. It is added to the certificate. Unset: `slipway_api_vip`, or "
        "a live server.",
        network.endpoint),
    "slipway_api_vip": Variable(
        "A [floating address](../guides/floating-address.md) for the API, or a mapping with `address`, `interface` and "
        "`router_id`.", vip.read),
    "slipway_users": Variable(
        "The [people with access](../guides/users.md), each with `name`, `role`, `namespaces` and `lifetime`. Unset: "
        "those that the cluster has.", users.read),
    "slipway_user": Variable("Whose file the playbook kubeconfig writes. Unset: the administrator's.", users.name),
    "slipway_ca": Variable(
        "[Your own CA](../guides/rotation.md#your-own-ca): `certificate` with its chain, and `key`, as PEM text.",
        site_ca.read),
    "slipway_rotate": Variable(
        "What [the playbook rotate](../guides/rotation.md) replaces: `admins`, `secrets`, `service-accounts` or `ca`.",
        site_ca.kind),
    "slipway_rotate_force": Variable("Drops the old key although something depends on it.", scalars.boolean),
    "slipway_registries": Variable("k3s's `registries.yaml`, as a mapping or text. It replaces the host's file."),
    "slipway_env": Variable("Environment of the services, packages and downloads, such as proxies."),
    "slipway_addons": Variable(
        "Manifests and Helm charts to keep in the cluster, as a list. See [addons](../guides/addons.md).",
        lambda value: value),
    "slipway_addon_runner": Variable(
        "What applies manifests: `direct`, a server, or `job`, a Job in the cluster.", formats.addon_runner),
    "slipway_executor": Variable(
        "How servers run the control plane: `systemd` or `static_pod`. See [executors](../guides/executors.md).",
        executors.read),
    "slipway_patches": Variable(
        "A directory on the controller with patches for static pods, the kubelet and CoreDNS, named as for kubeadm. "
        "See [patches](../guides/patches.md).", scalars.text),
    "slipway_dns": Variable("The DNS addon: its provider and settings. See [DNS](../guides/dns.md).", dns.read),
    "slipway_packaged": Variable(
        "The [packaged components](../concepts/packaged.md) to run, from `servicelb`, `local-storage`, `traefik`, "
        "`metrics-server` and `network-policy`. Unset: all for a new cluster, else what the cluster has.",
        packaged.names),
    "slipway_traefik": Variable(
        "Traefik's `args`, `replicas` and `image`. See [ingress](../guides/ingress.md).", packaged.traefik),
    "slipway_cloud_controller": Variable(
        "A [cloud controller](../guides/cloud-controller.md) for the servers to run: `provider`, and `path` or "
        "`url` with `sha256`.", cloud.read),
    "slipway_runtimes": Variable(
        "More runtimes: a mapping from a RuntimeClass's name to `path`, `type` and `options`. "
        "See [runtimes](../guides/runtimes.md).", runtime_formats.declared),
    "slipway_containerd_config": Variable(
        "A mapping or TOML text, merged over containerd's configuration.", runtime_formats.containerd_config),
    "slipway_mirror": Variable("Base URL of the release files, instead of the official sites.", formats.mirror),
    "slipway_airgap_dir": Variable(
        "A directory on the controller that the playbook bundle fills. Hosts then download only packages. "
        "See [air gap](../guides/air-gap.md).", site_formats.directory),
    "slipway_architectures": Variable(
        "What the bundle is for: `amd64`, `arm64` or both.", site_formats.architectures),
    "slipway_bundle_images": Variable("More images for the bundle, as a list.", site_formats.images),
    "slipway_ca_certificates": Variable(
        "Your site's CAs, as PEM text or a list of texts. Hosts add them to their trust store.",
        site_formats.ca_certificates),
    "slipway_checksums": Variable(
        "SHA-256 sums of release files, used instead of the published ones: a mapping by file, or sha256sum's lines.",
        site_formats.checksums),
    "slipway_kubeconfig": Variable(
        "Where the controller gets an admin kubeconfig, or `none`. Unset: `~/.kube/slipway-<cluster>.yaml`.",
        scalars.text),
    "slipway_certificate_lifetime": Variable(
        "How long the certificates of servers and kubelets last, from `2m` to `3650d`. They renew themselves.",
        lifetime.read),
    "slipway_hardened": Variable(
        "Adds an audit log, restricted Pod Security and `protect-kernel-defaults`. "
        "See [security](../concepts/security.md).",
        scalars.boolean),
    "slipway_manage_firewall": Variable(
        "Opens the cluster's ports in an active ufw or firewalld. Unset: true, but in a cluster that 0.2.0 built only "
        "if `slipway_firewall_ports` is set.",
        scalars.boolean),
    "slipway_firewall_ports": Variable(
        "More ports to open, as `80/tcp` or `30000-32767/udp`.", network.firewall_ports),
    "slipway_cluster_name": Variable("The cluster's name.", formats.cluster_name),
    "slipway_confirm": Variable("The cluster's name again, which destructive playbooks ask for.", scalars.text),
    "slipway_remove": Variable("Hosts to remove, as a list or with commas between them.", formats.host_list),
    "slipway_snapshot": Variable(
        "What the playbook restore restores: a name, a path on a server or the controller, an `s3://` address, or "
        "`survivor`. See [snapshots and restore](../guides/backup.md).", backup.source),
    "slipway_snapshot_fetch": Variable(
        "A directory on the controller, where the playbook snapshot puts an encrypted copy.", scalars.text),
    "slipway_backup_passphrase": Variable("Encrypts every snapshot that leaves a server.", scalars.verbatim),
    "slipway_join_phase": Variable(
        "One phase of joining a server: `all`, `etcd`, `mark-control-plane` or `update-status`.", formats.join_phase),
    "slipway_serial": Variable("Agents restarted at a time, as a number or a percentage.", formats.serial),
    "slipway_allow_reboot": Variable(
        "Lets site.yml turn on a new Raspberry Pi's memory cgroup, which takes a reboot.", scalars.boolean),
    "slipway_drain_timeout": Variable("Seconds that draining a node may take.", formats.seconds),
    "slipway_wait_timeout": Variable("Seconds that a component may take to become healthy.", formats.seconds),
    "slipway_reboot_tasks": Variable(
        "A tasks file on the controller, which the playbook reboot runs on each host while it is drained.",
        formats.tasks_file),
    "slipway_reboot_if_needed": Variable("Reboots only the hosts that ask for it.", scalars.boolean),
    "slipway_status_strict": Variable("The playbook status fails when anything needs attention.", scalars.boolean),
    "slipway_support_dir": Variable("Where the playbook support writes its archive, on the controller.", scalars.text),
    "slipway_expose_metrics": Variable(
        "Slipway's [own metrics](../guides/monitoring.md) listen on the node's address, and not on loopback.",
        scalars.boolean),
    "slipway_verify_outside": Variable("Verification also calls the API from the controller.", scalars.boolean),
    "slipway_verify_image": Variable("Image of the pods that verification runs.", values.TYPES["image"].read),
}
# fmt: on

NAMES: tuple[str, ...] = (*OWN, *k3s_ansible.NAMES, *BY_ENVIRONMENT)
# These may be large. A survey notes only that a host has them, and one server's values are read for the whole run.
READ_ONCE = ("slipway_addons", k3s_ansible.MANIFESTS)
# What the playbooks publish. In an AWX workflow, later jobs are given these as variables.
PUBLISHED = ("slipway_result", "slipway_status", "slipway_saved_snapshot")


def admit(variables: Mapping[str, Any], report: Report) -> dict[str, Any]:
    """The variables that can be read on. Those that are unknown, too large or refused are reported."""
    admitted = {}
    for name, value in variables.items():
        if name not in NAMES:
            _report_unknown(str(name), report)
            continue
        with report.reading(name):
            if name not in READ_ONCE:
                layers.check_size(value)
            admitted[name] = value
            if name in k3s_ansible.IGNORED:
                _report_ignored(name, value, report)
    return admitted


def _report_unknown(name: str, report: Report) -> None:
    if not name.startswith("slipway_") or name in PUBLISHED:
        return
    bare = name.removeprefix("slipway_")
    if (key := bare.replace("_", "-")) in BY_NAME:
        report.warn(name, f"Slipway does not read this variable. The option is `{key}`, in slipway_config.")
    elif meant := nearest(bare, tuple(known.removeprefix("slipway_") for known in OWN), 0.75):
        report.fault(name, "There is no such variable.", f"Did you mean slipway_{meant}?")
    else:
        # It may be the user's own, used in the value of another.
        report.warn(name, "Slipway does not read this variable. docs/reference/options.md lists those that it does.")


def _report_ignored(name: str, value: Any, report: Report) -> None:
    accepted, reason, alternative = k3s_ansible.IGNORED[name]
    for key, item in value.items() if isinstance(value, dict) else [(name, value)]:
        report.secrets |= secrets.in_named(str(key), item)
    if scalars.is_empty(value) or str(value).strip().rstrip("/") == accepted:
        return
    if setting := k3s_ansible.INSTALL_SETTINGS.search(str(list(value) if isinstance(value, dict) else value)):
        report.fault(name, f"{setting[0]} would be lost. {reason}", alternative)
    else:
        report.warn(name, f"This has no effect. {reason} {alternative}")


def source_of(name: str, variables: Mapping[str, Any]) -> str:
    """The variable that is set for `name`: itself, the one that stands in for it, or none."""
    candidates = (name, k3s_ansible.STAND_INS.get(name, name))
    return next((candidate for candidate in candidates if not scalars.is_empty(variables.get(candidate))), "")


def read(variables: Mapping[str, Any], report: Report) -> tuple[Variables, list[layers.Layer]]:
    """The variables, and the options that K3S_* names in the services' environment set."""
    fields = k3s_ansible.conveniences(variables, report)
    report.secrets |= secrets.in_urls(variables.get("slipway_mirror"))
    report.secrets |= secrets.in_urls(variables.get(cloud.VARIABLE))
    report.secrets |= secrets.in_secret(variables.get("slipway_backup_passphrase"))
    own_ca = variables.get(site_ca.VARIABLE)
    report.secrets |= secrets.in_secret(own_ca.get("key") if isinstance(own_ca, dict) else own_ca)
    for name, variable in OWN.items():
        if variable.read and (source := source_of(name, variables)):
            with report.reading(source):
                fields[name.removeprefix("slipway_")] = variable.read(variables[source])
    if variables.get(packaged.VARIABLE) == []:
        fields["packaged"] = ()
    if variables.get(users.VARIABLE) == []:
        fields["users"] = ()
    report.secrets |= packaged.secrets_in(fields.get("traefik", Traefik()))
    fields["api_endpoint"], port = fields.get("api_endpoint", ("", None))
    if port is None and source_of(k3s_ansible.PORT, variables):
        with report.reading(k3s_ansible.PORT):
            port = scalars.port(variables[k3s_ansible.PORT])
    if fields.get("firewall_ports") and not source_of("slipway_manage_firewall", variables):
        fields["manage_firewall"] = True
    fields["leave_firewall"] = bool(source_of("slipway_manage_firewall", variables)) and not fields["manage_firewall"]
    if source_of(k3s_ansible.MANIFESTS, variables):
        fields["extra_manifests"] = variables[k3s_ansible.MANIFESTS]
    fields.setdefault("context", f"slipway-{fields.get('cluster_name', Variables.cluster_name)}")
    env: dict[str, str] = {}
    option_layers = []
    for name in (k3s_ansible.SERVICE_ENVIRONMENT, "slipway_env"):
        if source_of(name, variables):
            pairs = _environment(name, variables[name], report)
            option_layers += layers.from_environment(pairs, f"in {name}")
            env.update((key, value) for key, value in pairs.items() if key not in BY_ENVIRONMENT)
    return Variables(api_endpoint_port=port, env=env, **fields), option_layers


def _environment(variable: str, written: Any, report: Report) -> dict[str, str]:
    env = {}
    with report.reading(variable):
        for name, value in formats.environment_pairs(written):
            if name not in BY_ENVIRONMENT:
                report.secrets |= secrets.in_named(name, value)
            with report.reading(variable, shown_key(name)):
                env[name] = formats.environment_value(name, value)
            if name.startswith("K3S_") and name not in BY_ENVIRONMENT:
                meant = nearest(name, tuple(BY_ENVIRONMENT), 0.8)
                remedy = f"Did you mean {meant}?" if meant else "Remove it."
                report.fault(variable, f"{shown_key(name)} is not the name of an option.", remedy)
    return env
