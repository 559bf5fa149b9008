"""What a host is given ahead of an upgrade: the new programs beside the old, with its record left as it is."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._model.host_steps import Provision, TryPrograms
from ..._formats import releases
from ..state import versions
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from . import provision, runtime


def provision_spec(node: Node, situation: Situation) -> Provision:
    before, wanted = versions.recorded(node, situation), provision.spec(node, situation)
    if before == node.versions:
        return wanted
    present = provision.spec(replace(node, versions=before), situation)
    # The plugins in use have no directory of their own, so new ones wait in one.
    aside = {f"{runtime.cni_bin(node)}/{name}": node.program("cni", name) for name in releases.CNI_PLUGINS}
    staged = [
        replace(download, files={name: aside.get(path, path) for name, path in download.files.items()})
        for download in wanted.downloads
        if download not in present.downloads
    ]
    return replace(present, downloads=[*present.downloads, *staged])


def try_out(plan: Plan, situation: Situation, node: Node) -> None:
    before = versions.recorded(node, situation)
    programs = [
        node.program(package, name)
        for package, names in (("runc", ("runc",)), ("cni", releases.CNI_PLUGINS))
        for name in names
        if before[package] != node.versions[package]
    ]
    if programs:
        plan.add(node.host, Task.TRY_OUT, TryPrograms(programs))
