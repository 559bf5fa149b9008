"""The formats that only variables have."""

from __future__ import annotations

import os
import re
from typing import Any

from . import scalars
from .report import Invalid, kind_of, nearest, shown, shown_key

COMPONENTS = ("etcd", "containerd", "runc", "cni", "helm")
JOIN_PHASES = ("all", "etcd", "mark-control-plane", "update-status")


def kubernetes_version(value: Any) -> str:
    if isinstance(value, float):
        raise Invalid("The version has only two numbers.", "Write it in full, as 1.34.3.")
    text = scalars.matching(
        value, r"v?\d+\.\d+\.\d+(\+k3s\d+)?", "a Kubernetes version", "Write it in full, as 1.34.3."
    )
    return text.removeprefix("v").partition("+")[0]


def component_versions(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise Invalid(f"This is {kind_of(value)}, not a mapping.", 'Write it as {etcd: "3.5.21"}.')
    versions = {}
    for name, version in value.items():
        if scalars.is_empty(version):
            continue
        if name not in COMPONENTS:
            meant = nearest(str(name), COMPONENTS)
            remedy = f"Did you mean {meant}?" if meant else "The version of Kubernetes goes in slipway_version."
            raise Invalid(f"{shown_key(str(name))} is not one of {', '.join(COMPONENTS)}.", remedy)
        try:
            text = scalars.matching(version, r"v?\d+\.\d+\.\d+(-[\w.]+)?", "a version", "Write all three numbers.")
        except Invalid as error:
            raise Invalid(f"{name}: {error.problem}", error.remedy) from None
        versions[name] = text.removeprefix("v")
    return versions


def environment_pairs(value: Any) -> list[tuple[str, Any]]:
    """From a mapping, or from NAME=value lines as in an environment file. Not yet checked."""
    if isinstance(value, dict):
        return [(str(name), item) for name, item in value.items()]
    lines = value if isinstance(value, list) else scalars.string(value).lstrip("\ufeff").splitlines()
    pairs = []
    for number, line in enumerate((scalars.string(line).strip() for line in lines), 1):
        if not line or line.startswith("#"):
            continue
        name, equals, text = line.removeprefix("export ").partition("=")
        if not equals:
            raise Invalid(f"Entry {number} has no equals sign.", "Write NAME=value.")
        text = text.strip()
        pairs.append((name.strip(), text[1:-1] if re.fullmatch(r"(['\"]).*\1", text, re.S) else text))
    return pairs


def environment_value(name: str, value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise Invalid("This is not the name of an environment variable.", "Use letters, digits and underscores.")
    return "" if value is None else scalars.verbatim(value)


def mirror(value: Any) -> str:
    text = scalars.text(value)
    if not re.fullmatch(r"(https?://[^\s/?#]+|file://(?=/))(/[^\s?#]*)?", text):
        raise Invalid("The value is not a base URL.", "Write it as https://mirror.example/path.")
    return text.rstrip("/")


def cluster_name(value: Any) -> str:
    remedy = "Use up to 63 letters, digits, dots, hyphens and underscores."
    return scalars.matching(value, r"\w[\w.-]{0,62}", "a valid cluster name", remedy)


def host_list(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(name for item in items for name in scalars.comma_separated(item)))


def join_phase(value: Any) -> str:
    phase = scalars.text(value)
    if phase not in JOIN_PHASES:
        raise Invalid(f"{shown(phase)} is not a join phase.", f"Use one of {', '.join(JOIN_PHASES)}.")
    return phase


def addon_runner(value: Any) -> str:
    return scalars.matching(value, "direct|job", "a runner", "Use direct or job.")


def serial(value: Any) -> str:
    written = str(value) if scalars.is_integer(value) else value
    return scalars.matching(written, r"[1-9]\d{0,5}|([1-9]\d?|100)%", "a batch size", "Write a number, or 1% to 100%.")


def seconds(value: Any) -> int:
    return scalars.number(value.strip().removesuffix("s") if isinstance(value, str) else value, 1)


def tasks_file(value: Any) -> str:
    return os.path.abspath(os.path.expanduser(scalars.text(value)))
