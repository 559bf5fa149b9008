"""The inventories in the checkout's .lab directory."""

from __future__ import annotations

import os
from pathlib import Path

import yaml

from . import ssh
from .layout import (
    CHECKOUT,
    DEBIAN_12,
    JUMP,
    KUBECONFIG,
    MIRROR,
    OUTPUT,
    REGISTRY,
    RELEASE_SETS,
    Builds,
    Host,
    existing_hosts,
    supplied_versions,
    versions_in,
)

DIRECT = OUTPUT / "inventory.yml"
THROUGH_JUMP = OUTPUT / "inventory-jump.yml"


def version_variables(versions: dict[str, str]) -> dict[str, object]:
    components = {name: version for name, version in versions.items() if name != "kubernetes"}
    return {"slipway_version": versions["kubernetes"], "slipway_versions": components}


def _write(path: Path, hosts: list[Host], connection: dict[str, str]) -> None:
    older = any(host.kind == DEBIAN_12 for host in hosts)
    versions = versions_in(RELEASE_SETS / DEBIAN_12) if older else Builds.required().versions()
    variables = {
        **connection,
        "slipway_mirror": MIRROR,
        "slipway_registries": {
            "mirrors": {name: {"endpoint": [f"http://{REGISTRY}"]} for name in ("docker.io", "registry.k8s.io")}
        },
        **version_variables({**versions, **supplied_versions()}),
        "slipway_kubeconfig": str(KUBECONFIG),
    }
    groups = {}
    for group in ("server", "agent"):
        members = {host.name: {"ansible_host": host.address} for host in hosts if host.group == group}
        if members:
            groups[group] = {"hosts": members}
    OUTPUT.mkdir(exist_ok=True)
    document = yaml.safe_dump({"all": {"vars": variables, "children": groups}}, sort_keys=False, width=1000)
    path.write_text(f"# Written by lab/lab, and again by its `up`, `add` and `remove`.\n{document}")
    owner = CHECKOUT.stat()
    for written in (OUTPUT, path):
        os.chown(written, owner.st_uid, owner.st_gid)


def write() -> None:
    hosts = existing_hosts()
    _write(DIRECT, hosts, {"ansible_user": "root", "ansible_ssh_args": " ".join(ssh.options())})
    if JUMP in hosts:
        _write(THROUGH_JUMP, hosts, {"ansible_ssh_args": " ".join(ssh.options(jump=True))})
    else:
        THROUGH_JUMP.unlink(missing_ok=True)


def remove() -> None:
    for path in (DIRECT, THROUGH_JUMP, KUBECONFIG):
        path.unlink(missing_ok=True)
