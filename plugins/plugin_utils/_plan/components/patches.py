"""Lays `slipway_patches` over the documents that they name."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.errors import SlipwayError
from ....module_utils._base.stamps import digest
from ....module_utils._model.component import Component
from ....module_utils._model.host_steps import ApplyPatches
from ..._addons.patch_files import COREDNS, KUBELET
from ..._formats import releases
from ..state import sources
from ..state.model import Host, Plan, Request
from ..state.node import Node
from ..state.situation import Situation
from . import common, patch_rules

VARIABLE = "slipway_patches"


def listed(host: Host, *targets: str) -> list[Mapping[str, Any]]:
    return [patch for patch in host.survey.patches.listed if patch["target"] in targets]


def over(node: Node, situation: Situation, target: str, base: dict[str, Any]) -> dict[str, Any]:
    """The patched document. It is `base` until the result is known, and where a patch is at fault."""
    patches, patching = listed(node.host, target), situation.request.patching
    if not patches:
        return base
    job = {"base": base, "patches": [{key: patch[key] for key in ("type", "content")} for patch in patches]}
    patching.jobs[digest(job)] = job
    patching.version = patching.version or node.versions["kubernetes"]
    result = patching.results.get(digest(job))
    if result is None:
        return base
    for patch, problem, remedy in _refusal(target, base, patches, result):
        patching.faults.append(node.host.fault(VARIABLE, f"{patch['source']} cannot be applied: {problem}.", remedy))
        return base
    return result["stages"][-1]


def _refusal(
    target: str, base: Mapping[str, Any], patches: Sequence[Mapping[str, Any]], result: Mapping[str, Any]
) -> Iterator[tuple[Mapping[str, Any], str, str]]:
    """A later patch may fix an earlier one's fault. So blame the first patch after which the fault never goes away."""
    stages = result["stages"]
    if result["problem"]:
        yield patches[len(stages)], result["problem"], "Correct it."
        return
    found = [list(patch_rules.broken(target, base, stage)) for stage in stages]
    for fault in found[-1]:
        first = min(index for index in range(len(found)) if all(fault in later for later in found[index:]))
        yield patches[first], *fault


def kubelet(node: Node, situation: Situation, component: Component) -> Component:
    path = node.layout.config("kubelet.json")
    if component.name != "kubelet" or not listed(node.host, KUBELET):
        return component
    files = (
        common.json_file(path, over(node, situation, KUBELET, json.loads(file.content))) if file.path == path else file
        for file in component.files
    )
    return replace(component, files=tuple(files))


def coredns(lead: Node, situation: Situation, objects: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        over(lead, situation, COREDNS, item)
        if (item["kind"], item["metadata"]["name"]) == ("Deployment", "coredns")
        else item
        for item in objects
    ]


def settled(
    make: Callable[[Request], Plan], request: Request, runner: str, call: Callable[[ApplyPatches], Mapping[str, Any]]
) -> Plan:
    """The plan with every patch applied. `call` runs the step on the host `runner`."""
    patching = request.patching
    while True:
        patching.faults.clear()
        plan = make(request)
        if not patching.lacking:
            plan.faults += patching.faults
            return plan
        host = next(host for host in request.hosts if host.name == runner)
        try:
            patching.results.update(call(_spec(host, patching.version, patching.lacking)))
        except SlipwayError as error:
            plan.faults.append(host.fault(VARIABLE, f"Patches are applied with kubectl on this host. {error}", ""))
            return plan


def _spec(host: Host, version: str, jobs: Mapping[str, Mapping[str, Any]]) -> ApplyPatches:
    variables = host.settings.variables
    if host.survey.architecture not in releases.ARCHITECTURES:
        raise SlipwayError("There is none for its architecture.")
    files = releases.downloads(
        {**releases.DEFAULTS, "kubernetes": version},
        host.survey,
        variables.mirror,
        server=True,
        runtime=False,
        cni_bin="",
    )
    [download] = sources.routed(host, [each for each in files if each.url.endswith("/kubectl")])
    if download.bundled and download.bundled not in host.survey.bundle.files:
        raise SlipwayError(f"The bundle lacks {download.bundled}. Run the playbook bundle with this inventory.")
    versions = (version, host.record.versions.get("kubernetes", version))
    installed = [paths.program("kubernetes", each, "kubectl") for each in versions]
    return ApplyPatches(jobs, installed, download, variables.env, variables.ca_certificates, host.survey.bundle.root)
