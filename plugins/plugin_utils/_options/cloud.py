"""Reads `slipway_cloud_controller`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .._formats.unknown_keys import describe_unknown
from . import layers, paths, scalars
from .report import Invalid, kind_of

VARIABLE = "slipway_cloud_controller"
MOST_RULES = 64
_RULE_KEYS = ("apiGroups", "resources", "verbs", "resourceNames")


@dataclass(frozen=True)
class CloudController:
    provider: str = ""
    path: str = ""
    url: str = field(default="", repr=False)
    sha256: str = ""
    rules: tuple[dict[str, list[str]], ...] = ()


def read(value: Any) -> CloudController:
    fields = {}
    for key, item in layers.joined(value, VARIABLE).items():
        if key not in _READERS:
            raise Invalid(describe_unknown(key, tuple(_READERS)), "")
        try:
            if not scalars.is_empty(item):
                fields[key] = _READERS[key](item)
        except Invalid as error:
            raise Invalid(f"{key}: {error.problem}", error.remedy) from None
    found = CloudController(**fields)
    if fields and not found.provider:
        raise Invalid("It names no provider.", "Set provider to what the program takes in --cloud-provider.")
    if fields and bool(found.path) == bool(found.url):
        raise Invalid("It must name the program in one way.", "Give either path, on the servers, or url with sha256.")
    if bool(found.url) != bool(found.sha256):
        raise Invalid("url and sha256 go together.", "Give both, or path alone.")
    return found


def _provider(value: Any) -> str:
    name = scalars.matching(value, r"\w[\w.-]{0,62}", "a provider's name", "Write it as the program does, as in aws.")
    if name == "external":
        raise Invalid("external is what the kubelets are told.", "Give the provider's own name, as in aws.")
    return name


def _url(value: Any) -> str:
    text = scalars.text(value)
    if len(text) > 4095 or not re.fullmatch(r"https?://[^\s/?#]+/\S+", text):
        raise Invalid("The value is not the URL of a file.", "Write it as https://files.example/controller.")
    if re.search(r"\.(tar|t?gz|zip|xz|bz2|zst|ya?ml)$", text.partition("?")[0]):
        raise Invalid("This names an archive or a manifest.", "Name the program itself, or unpack it and use path.")
    return text


def _sha256(value: Any) -> str:
    checksum = scalars.text(value).lower().removeprefix("sha256:")
    return scalars.matching(checksum, "[0-9a-f]{64}", "a SHA-256 sum", "Write its 64 hexadecimal digits.")


def _rules(value: Any) -> tuple[dict[str, list[str]], ...]:
    rules = value if isinstance(value, list) else [value]
    if len(rules) > MOST_RULES:
        raise Invalid(f"There are more than {MOST_RULES}.", "Join those that have the same verbs.")
    return tuple(map(_rule, rules))


def _rule(value: Any) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise Invalid(f"A rule is {kind_of(value)}, not a mapping.", "Write it as in a ClusterRole.")
    rule = {"apiGroups": [""]}
    for key, items in value.items():
        if key not in _RULE_KEYS:
            raise Invalid(describe_unknown(key, _RULE_KEYS), "")
        if items not in (None, []):
            rule[key] = [scalars.text(item) for item in (items if isinstance(items, list) else [items])]
    if not all(rule.get(key) and all(rule[key]) for key in ("resources", "verbs")):
        raise Invalid("A rule lacks resources or verbs.", "Give both, as in a ClusterRole.")
    return rule


_READERS: dict[str, Callable[[Any], Any]] = {
    "provider": _provider,
    "path": paths.absolute,
    "url": _url,
    "sha256": _sha256,
    "rules": _rules,
}
