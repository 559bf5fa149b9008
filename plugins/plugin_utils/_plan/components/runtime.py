"""The container runtime: ours, or what has to be known of the operator's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.stamps import digest
from ....module_utils._model.checks import ContainerdServes
from ....module_utils._model.component import File
from ....module_utils._model.host_settings import KNOWN_RUNTIMES
from ..._formats import containerd as containerd_config
from ..._formats import releases
from ..._formats.containerd import Runtime
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import EXTERNAL_CONTAINERD_CONFIG
from . import common, selinux
from .units import Program

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def root(node: Node) -> str:
    return f"{node.layout.data}/agent/containerd"


def hosts_directory(node: Node) -> str:
    return node.layout.config("registries")


def own_socket(node: Node) -> str:
    """Empty where ours has containerd's usual socket, which is where tools and pods look for it."""
    if node.host.settled or node.external_runtime:
        return node.host.record.containerd_socket
    return paths.OWN_CONTAINERD_SOCKET if node.host.survey.other_runtime_installed else ""


def socket(node: Node) -> str:
    return own_socket(node) or paths.CONTAINERD_SOCKET


def handlers(node: Node) -> dict[str, Runtime]:
    """Besides runc: those found on the host, and those that the inventory declares."""
    if node.external_runtime:
        return {}
    found = {
        name: Runtime(path, KNOWN_RUNTIMES[name][1] or containerd_config.RUNC_TYPE)
        for name, path in node.host.survey.runtimes.items()
    }
    return dict(sorted({**found, **node.host.settings.variables.runtimes}.items()))


def runtime_classes(nodes: Iterable[Node]) -> list[dict[str, Any]]:
    return [
        {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": name}, "handler": name}
        for name in sorted({name for node in nodes for name in handlers(node)})
    ]


def external_setting(node: Node, pattern: str) -> str | None:
    """From the configuration of a containerd that the operator runs."""
    if "containerd" not in node.external_runtime:
        return None
    text = node.host.survey.text_of(EXTERNAL_CONTAINERD_CONFIG)
    found = re.search(rf"^\s*{pattern}", text, re.MULTILINE)
    return found[1] if found else ""


def systemd_cgroups(node: Node) -> bool:
    """The kubelet and the runtime must use the same driver."""
    theirs = external_setting(node, r"SystemdCgroup\s*=\s*(true)")
    return node.host.survey.cgroup_v2 if theirs is None else bool(theirs)


def cni_bin(node: Node) -> str:
    return external_setting(node, r"""bin_dirs?\s*=\s*\[?\s*["'](/[^"']+)""") or paths.CNI_BIN


def pause_image(node: Node, situation: Situation) -> str:
    registry = situation.cluster["system-default-registry"]
    return node["pause-image"] or releases.pause_image(node.versions["kubernetes"], registry)


def containerd(node: Node, situation: Situation) -> Program:
    survey, registries = node.host.survey, node.host.settings.registries
    extra = node.host.settings.variables.containerd_config
    text = containerd_config.config(
        version=node.versions["containerd"],
        root=root(node),
        hosts_directory=hosts_directory(node),
        registries=registries,
        pause_image=pause_image(node, situation),
        snapshotter=node["snapshotter"],
        runc_path=node.program("runc", "runc"),
        systemd_cgroup=systemd_cgroups(node),
        selinux=selinux.enabled(node),
        restrict_oom_score_adj=not survey.can_raise_limits,
        apparmor=survey.apparmor,
        nonroot_devices=node["nonroot-devices"],
        debug=node["debug"],
        socket=socket(node),
        runtimes=handlers(node),
        default_runtime=node["default-runtime"],
        extra=extra,
    )
    secret = registries.secrets or re.search("auth|passw|token|secret", str(extra), re.IGNORECASE)
    config = File(node.layout.config("containerd.toml"), text, secret=bool(secret))
    binary, authorities = node.program("containerd", "containerd"), node.host.settings.variables.ca_certificates
    return Program(
        "containerd",
        "containerd",
        [binary, f"--config={config.path}"],
        files=[config],
        health=ContainerdServes(node.program("containerd", "ctr"), socket(node)),
        # With these, containers live through a restart of containerd.
        directives=[
            f"Environment=PATH={os.path.dirname(binary)}:{SYSTEM_PATH}",
            "Delegate=yes",
            "KillMode=process",
            "TasksMax=infinity",
            *common.open_files(node),
            *(["OOMScoreAdjust=-999"] if survey.can_raise_limits else []),
        ],
        # Go reads the trust store once.
        reads={"site CAs": digest(authorities)} if authorities else {},
        uses_proxy=True,
    )


def log_follower(node: Node) -> Program:
    """A unit writes to a file or to the journal. For both, this copies the journal to the file."""
    argv = ["/usr/bin/journalctl", "--follow", "--lines=0", "--no-pager", "--unit=slipway-*"]
    return Program("log", "copy of the components' logs", argv, log=node["log"])


def programs(node: Node, situation: Situation) -> list[Program]:
    found = [log_follower(node)] if node["log"] and node["alsologtostderr"] else []
    return found if node.external_runtime else [*found, containerd(node, situation)]
