"""containerd's config.toml, in the layout of the release that will read it."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.paths import CNI_BIN, CONTAINERD_SOCKET
from . import toml_writer
from .registries import HEADER, Auth, Registries

CNI_CONFIG_DIRECTORY = "/etc/cni/net.d"

# The others need a daemon or settings of their own.
SNAPSHOTTERS = ("overlayfs", "native", "btrfs", "zfs")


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
    runc = {
        "runtime_type": "io.containerd.runc.v2",
        "options": {"BinaryName": runc_path, "SystemdCgroup": systemd_cgroup},
    }
    cni_binaries = {"bin_dirs": [CNI_BIN]} if release >= (2, 1) else {"bin_dir": CNI_BIN}
    runtime: dict[str, Any] = {
        "enable_selinux": selinux,
        "disable_apparmor": not apparmor,
        "restrict_oom_score_adj": restrict_oom_score_adj,
        "device_ownership_from_security_context": nonroot_devices,
        "enable_unprivileged_ports": True,
        "enable_unprivileged_icmp": True,
        "containerd": {"default_runtime_name": "runc", "runtimes": {"runc": runc}},
        "cni": {**cni_binaries, "conf_dir": CNI_CONFIG_DIRECTORY},
    }

    if release < (2, 0):
        runtime["containerd"]["snapshotter"] = snapshotter
        plugins = {"io.containerd.grpc.v1.cri": {"sandbox_image": pause_image, **runtime, "registry": registry}}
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

    return HEADER + toml_writer.dumps(
        {
            "version": 2 if release < (2, 0) else 3,
            "root": root,
            "state": "/run/containerd",
            "grpc": {"address": CONTAINERD_SOCKET},
            "debug": {"level": "debug" if debug else "info"},
            # Left alone, this plugin creates /opt/containerd, which nothing would remove.
            "plugins": {**plugins, "io.containerd.internal.v1.opt": {"path": f"{root}/opt"}},
        }
    )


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
