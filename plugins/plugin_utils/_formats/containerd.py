"""containerd's config.toml, in the layout of the release that will read it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.paths import CNI_BIN, CNI_CONFIG_DIRECTORY, CONTAINERD_SOCKET
from . import toml_writer
from .registries import HEADER, Auth, Registries

# The others need a daemon or settings of their own.
SNAPSHOTTERS = ("overlayfs", "native", "btrfs", "zfs")
RUNC_TYPE = "io.containerd.runc.v2"
_OLD_CRI = "io.containerd.grpc.v1.cri"
# What containerd 2 still reads under that name.
_STILL_IN_OLD_CRI = re.compile("stream_|x509_key_pair_streaming|enable_tls_streaming|disable_tcp_service")


@dataclass(frozen=True)
class Runtime:
    """`path` is a program like runc, or for another type the shim."""

    path: str = ""
    type: str = RUNC_TYPE
    options: Mapping[str, Any] = field(default_factory=dict)


def config(
    *,
    version: str,
    root: str,
    hosts_directory: str,
    registries: Registries,
    pause_image: str,
    snapshotter: str,
    runc_path: str,
    systemd_cgroup: bool,
    selinux: bool,
    restrict_oom_score_adj: bool,
    apparmor: bool,
    nonroot_devices: bool,
    debug: bool,
    socket: str = CONTAINERD_SOCKET,
    runtimes: Mapping[str, Runtime] | None = None,
    default_runtime: str = "runc",
    extra: Mapping[str, Any] | None = None,
) -> str:
    """The text holds the registries' logins, if there are any."""
    release = _release(version)
    if snapshotter not in SNAPSHOTTERS:
        raise SlipwayError(f"The snapshotter {snapshotter!r} is not supported. Use one of {', '.join(SNAPSHOTTERS)}.")
    if ":" in hosts_directory:
        raise SlipwayError(f"containerd would split {hosts_directory} at the colon. Use a directory without one.")

    registry: dict[str, Any] = {"config_path": hosts_directory}
    if registries.auth:
        registry["configs"] = {host: {"auth": _login(auth)} for host, auth in sorted(registries.auth.items())}
    handlers = {
        name: _handler(each, systemd_cgroup) for name, each in {"runc": Runtime(runc_path), **(runtimes or {})}.items()
    }
    cni_binaries = {"bin_dirs": [CNI_BIN]} if release >= (2, 1) else {"bin_dir": CNI_BIN}
    runtime: dict[str, Any] = {
        "enable_selinux": selinux,
        "disable_apparmor": not apparmor,
        "restrict_oom_score_adj": restrict_oom_score_adj,
        "device_ownership_from_security_context": nonroot_devices,
        "enable_unprivileged_ports": True,
        "enable_unprivileged_icmp": True,
        "containerd": {"default_runtime_name": default_runtime, "runtimes": handlers},
        "cni": {**cni_binaries, "conf_dir": CNI_CONFIG_DIRECTORY},
    }

    if release < (2, 0):
        runtime["containerd"]["snapshotter"] = snapshotter
        plugins = {_OLD_CRI: {"sandbox_image": pause_image, **runtime, "registry": registry}}
    else:
        images: dict[str, Any] = {
            "snapshotter": snapshotter,
            "pinned_images": {"sandbox": pause_image},
            "registry": registry,
        }
        if release >= (2, 1):
            # The transfer service, which would pull otherwise, does not follow all of these registry settings.
            images["use_local_image_pull"] = True
        plugins = {"io.containerd.cri.v1.images": images, "io.containerd.cri.v1.runtime": runtime}

    own = {
        "version": _layout(release),
        "root": root,
        "state": posixpath.dirname(socket),
        "grpc": {"address": socket},
        "debug": {"level": "debug" if debug else "info"},
        # Left alone, this plugin creates /opt/containerd, which nothing would remove.
        "plugins": {**plugins, "io.containerd.internal.v1.opt": {"path": f"{root}/opt"}},
    }
    return HEADER + toml_writer.dumps(_merged(own, extra or {}))


def _layout(release: tuple[int, int]) -> int:
    return 2 if release < (2, 0) else 3


def _handler(runtime: Runtime, systemd_cgroup: bool) -> dict[str, Any]:
    if runtime.type == RUNC_TYPE:
        program = {"BinaryName": runtime.path} if runtime.path else {}
        return {"runtime_type": RUNC_TYPE, "options": {**program, "SystemdCgroup": systemd_cgroup, **runtime.options}}
    found = {"runtime_type": runtime.type, "runtime_path": runtime.path, "options": runtime.options}
    return {key: value for key, value in found.items() if value}


def _merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(ours)
    for key, value in theirs.items():
        both_tables = isinstance(value, Mapping) and isinstance(ours.get(key), Mapping)
        merged[key] = _merged(ours[key], value) if both_tables else value
    return merged


def conflicts(extra: Mapping[str, Any], version: str) -> Iterator[tuple[str, str]]:
    """The problem and remedy for each setting that containerd would pass over, or that other parts cannot follow."""
    layout = _layout(_release(version))
    if extra.get("version", layout) != layout:
        yield f"It is written for another layout than containerd {version} gets here.", f"Use version {layout}."
    grpc, plugins = (extra.get(key, {}) for key in ("grpc", "plugins"))
    if not (isinstance(grpc, Mapping) and isinstance(plugins, Mapping)):
        yield "grpc and plugins must be tables.", "Correct them."
        return
    for key in [key for key in ("root", "state") if key in extra] + ["grpc.address"] * ("address" in grpc):
        yield (
            f"It sets {key}, which the kubelet, upgrades and reset rely on.",
            "Remove that. data-dir moves the images.",
        )
    for name, settings in plugins.items():
        if not str(name).startswith("io.containerd.") or not isinstance(settings, Mapping):
            yield f"plugins has {name}, which is no plugin's table.", f'Quote a name with dots: "{_OLD_CRI}".'
        elif layout == 2 and name.startswith("io.containerd.cri.v1."):
            yield f"containerd {version} has no plugin {name}.", f"Put its settings under {_OLD_CRI}."
        elif layout == 3 and name == _OLD_CRI and not all(_STILL_IN_OLD_CRI.match(str(key)) for key in settings):
            remedy = "Put them under io.containerd.cri.v1.runtime or io.containerd.cri.v1.images."
            yield f"containerd {version} does not read these settings under {_OLD_CRI}.", remedy


def programs_in(extra: Mapping[str, Any]) -> list[str]:
    """The paths that its handlers name. containerd starts without them, and then cannot start a pod."""
    found = []
    for handler in handlers_in(extra).values():
        if isinstance(handler, Mapping):
            options = handler.get("options")
            found += [handler.get("runtime_path"), options.get("BinaryName") if isinstance(options, Mapping) else None]
    return [path for path in found if isinstance(path, str) and path.startswith("/")]


def handlers_in(extra: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for plugin in (_OLD_CRI, "io.containerd.cri.v1.runtime"):
        table: Any = extra
        for key in ("plugins", plugin, "containerd", "runtimes"):
            table = table.get(key) if isinstance(table, Mapping) else None
        found.update(table if isinstance(table, Mapping) else {})
    return found


def _release(version: str) -> tuple[int, int]:
    parts = re.match(r"v?([0-9]+)\.([0-9]+)", version)
    if not parts or not (1, 7) <= (int(parts[1]), int(parts[2])) < (3, 0):
        raise SlipwayError(f"containerd {version!r} is not supported. Use a 1.7 or 2.x release, such as 2.1.4.")
    return int(parts[1]), int(parts[2])


def _login(auth: Auth) -> dict[str, str]:
    fields = {
        "username": auth.username,
        "password": auth.password,
        "auth": auth.auth,
        "identitytoken": auth.identity_token,
    }
    return {key: value for key, value in fields.items() if value}
