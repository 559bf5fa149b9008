"""Reads the directory that `slipway_patches` names, in kubeadm's naming and order."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._model.survey import Patches
from .._options.report import Invalid, nearest
from . import documents
from .files import Files

PODS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
KUBELET, COREDNS = "kubeletconfiguration", "corednsdeployment"
TARGETS = (*PODS, KUBELET, COREDNS)
TYPES = ("strategic", "merge", "json")
OPERATIONS = {
    **dict.fromkeys(("add", "replace", "test"), "value"),
    **dict.fromkeys(("move", "copy"), "from"),
    "remove": "path",
}
LARGEST, MOST = 1 << 20, 200
NAMING = "Name it TARGET[SUFFIX][+TYPE].yaml or .json."


def survey(directory: str, files: Files) -> Patches:
    """For the plan: each patch in order, and what is wrong."""
    listed: list[dict[str, Any]] = []
    faults: list[list[str]] = []
    warnings: list[str] = []
    try:
        paths = _paths(directory, files)
    except Invalid as error:
        return Patches(faults=[[error.problem, error.remedy]])
    for path in paths:
        try:
            listed += _patches(path, os.path.join(directory, path.name), files, warnings)
        except Invalid as error:
            faults.append([error.problem, error.remedy])
        except SlipwayError as error:
            faults.append([str(error), ""])
    if len(listed) > MOST:
        return Patches([], [[f"{directory} holds more than {MOST} patches.", "Join some."]], warnings)
    return Patches(listed, faults, warnings)


def _paths(directory: str, files: Files) -> list[Path]:
    root = files.find(directory)
    try:
        names = sorted((name for name in os.listdir(root) if not name.startswith(".")), key=os.fsencode)
    except OSError as error:
        raise Invalid(f"{directory} cannot be listed ({error.strerror}).", "Name a directory of patches.") from None
    if len(names) > MOST:
        raise Invalid(f"{directory} holds more than {MOST} files.", "Name a directory that has only patches.")
    return [root / name for name in names]


def parse_name(stem: str, shown: str) -> tuple[str, str]:
    """The target and the type."""
    name, plus, kind = stem.partition("+")
    target = next((target for target in TARGETS if name.startswith(target)), "")
    if not target:
        meant = nearest(re.sub(r"[\d_-]+$", "", name.lower()), TARGETS)
        remedy = f"Did you mean {meant}?" if meant else f"Begin its name with one of {', '.join(TARGETS)}."
        raise Invalid(f"{shown} names no target that can be patched.", remedy)
    if "." in name:
        raise Invalid(f"{shown} has a dot in its suffix.", NAMING)
    if plus and kind not in TYPES:
        raise Invalid(f"{shown} names no type of patch after its `+`.", f"Use one of {', '.join(TYPES)}.")
    return target, kind or TYPES[0]


def _patches(path: Path, shown: str, files: Files, warnings: list[str]) -> list[dict[str, Any]]:
    if path.is_dir() or path.suffix.lower() not in (".yaml", ".yml", ".json"):
        warnings.append(f"{shown} is not a .yaml or .json file, and is not applied as a patch.")
        return []
    if path.suffix not in (".yaml", ".json"):
        raise Invalid(f"{shown} ends in {path.suffix}, which kubeadm's naming does not have.", NAMING)
    target, kind = parse_name(path.stem, shown)
    if path.is_file() and path.stat().st_size > LARGEST:
        raise Invalid(f"{shown} is larger than 1 MiB.", "Make it smaller.")
    found = documents.read(documents.decode(files.content(path), shown), shown, warnings)
    if not found:
        warnings.append(f"{shown} holds no patch.")
    patches = []
    for document in found:
        source = shown if len(found) == 1 else f"{shown}, line {document.line}"
        for problem, remedy in _malformed(target, kind, document.value):
            raise Invalid(f"{source}: {problem}", remedy)
        # The kubelet's configuration has no merge keys, so a strategic patch equals a merge patch, which kubectl needs.
        applied = "merge" if (target, kind) == (KUBELET, "strategic") else kind
        patches.append({"source": source, "target": target, "type": applied, "content": document.value})
    return patches


def _malformed(target: str, kind: str, content: Any) -> Iterator[tuple[str, str]]:
    if kind != "json":
        if not isinstance(content, dict):
            yield f"a {kind} patch must be a mapping.", "For a list of operations, end the name in +json.yaml."
        elif (kind == "merge" or target == KUBELET) and _has_directive(content):
            yield "a directive such as `$patch` has no effect here.", "Use null to remove a field, or a json patch."
    elif not isinstance(content, list):
        yield "a json patch must be a list of operations.", "Begin each with `- op:`."
    else:
        for number, step in enumerate(content, 1):
            needed = OPERATIONS.get(str(step.get("op"))) if isinstance(step, dict) else None
            if not needed:
                yield f"operation {number} has no valid `op`.", f"Use one of {', '.join(OPERATIONS)}."
            elif not str(step.get("path")).startswith("/"):
                yield f"operation {number} has no `path` that begins with `/`.", "Add one."
            elif needed not in step:
                yield f"operation {number} has no `{needed}`.", "Add it."


def _has_directive(value: Any) -> bool:
    if isinstance(value, dict):
        return any(key.startswith("$") or _has_directive(item) for key, item in value.items())
    return isinstance(value, list) and any(map(_has_directive, value))
