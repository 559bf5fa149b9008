"""Finds in a CredentialProviderConfig whatever would make the kubelet exit at start.

Messages name fields and never repeat the values of `args` and `env`, which often hold keys.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.go_duration import nanoseconds
from ...module_utils._host.credential_providers import kubelet_args
from .unknown_keys import describe_unknown
from .yaml_reader import load_documents

TOKEN_GATE = "KubeletServiceAccountTokenForCredentialProviders"

_FILE_VERSIONS = tuple(f"kubelet.config.k8s.io/{version}" for version in ("v1", "v1beta1", "v1alpha1"))
_PROTOCOLS = tuple(f"credentialprovider.{version.replace('.config', '')}" for version in _FILE_VERSIONS)
_ANNOTATION_LISTS = ("requiredServiceAccountAnnotationKeys", "optionalServiceAccountAnnotationKeys")

# A type, a list of one shape, or a mapping of known keys.
_TOKEN_SHAPE = {
    "serviceAccountTokenAudience": str,
    "requireServiceAccount": bool,
    "cacheType": str,
    **{key: [str] for key in _ANNOTATION_LISTS},
}
_PROVIDER_SHAPE = {
    "name": str,
    "apiVersion": str,
    "matchImages": [str],
    "defaultCacheDuration": str,
    "args": [str],
    "env": [{"name": str, "value": str}],
    "tokenAttributes": _TOKEN_SHAPE,
}
_FILE_SHAPE = {"apiVersion": str, "kind": str, "providers": [_PROVIDER_SHAPE]}

# What Go's URL parser accepts after `https://`.
_IMAGE_PATTERN = re.compile(
    r"(?:\[[0-9A-Fa-f:.]+\]|[^\x00-\x20\x7f/?#%\\^`{|}\[:]*)(?::[0-9]*)?"
    r"(?:[/?#](?:[^\x00-\x1f\x7f%]|%[0-9A-Fa-f]{2})*)?"
)
_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_QUALIFIED_NAME = re.compile(
    rf"(?:(?=[^/]{{1,253}}/){_LABEL}(?:\.{_LABEL})*/)?[a-z0-9](?:[a-z0-9_.-]{{0,61}}[a-z0-9])?"
)


def judge(
    found: Mapping[str, Any], kubernetes_version: Any = None, feature_gates: Mapping[str, Any] | None = None
) -> tuple[dict[str, Any], list[str]]:
    """From the host's `look`, the result of `credential_provider_info` and its warnings."""
    minor = _minor(kubernetes_version)
    if not found["available"]:
        return {"available": False, "reason": found["reason"], "providers": [], "kubelet_args": []}, []
    path = found["config"]
    gate_on = str((feature_gates or {}).get(TOKEN_GATE, minor >= 34)).lower() in ("true", "yes", "on", "1")
    faults: list[str] = []
    document = _pruned(_load(found["text"], path), _FILE_SHAPE, "", faults)
    if document is not None:
        # A field of the wrong type is pruned, and must not be reported again as missing.
        mistyped = tuple(fault.partition(": ")[0] for fault in faults if " must be " in fault)
        faults += [fault for fault in _file_faults(document, found, minor, gate_on) if not fault.startswith(mistyped)]
    if faults:
        raise SlipwayError("\n".join(f"{path}: {fault}" for fault in faults))
    providers = [
        {
            "name": provider["name"],
            "api_version": provider["apiVersion"],
            "match_images": provider["matchImages"],
            "default_cache_duration": provider["defaultCacheDuration"],
        }
        for provider in document["providers"]
    ]
    warnings = [
        f"{path}: providers[{index}].matchImages[{position}] matches no image. "
        "Leave out the scheme, and use `*` only in the host name."
        for index, provider in enumerate(providers)
        for position, pattern in enumerate(provider["match_images"])
        if "://" in pattern or "*" in pattern.partition("/")[2]
    ]
    arguments = kubelet_args(found["bin_dir"], path)
    return {"available": True, "reason": "", "providers": providers, "kubelet_args": arguments}, warnings


def _minor(version: Any) -> int:
    if version is None or version == "":
        return 34
    parts = re.fullmatch(r"v?1\.([0-9]{1,3})(?:[.+-].*)?", version) if isinstance(version, str) else None
    if not parts:
        raise SlipwayError(f'kubernetes_version is {version!r}. Give a version in quotes, such as "1.34.3".')
    return int(parts[1])


def _load(text: str, path: str) -> Any:
    documents = load_documents(text, path)
    if not documents:
        raise SlipwayError(f"{path} is empty. Write a CredentialProviderConfig there, or remove the file.")
    if len(documents) > 1:
        raise SlipwayError(f"{path} has several documents, and the kubelet reads one. List all providers in the first.")
    # Slipway's own reader forgives the next three things. The kubelet reads this file itself, and does not.
    if "\n\ufeff" in text:
        line = text.count("\n", 0, text.index("\n\ufeff")) + 2
        raise SlipwayError(f"{path}, line {line}: a byte order mark starts the line. Remove it.")
    first = next(yaml.compose_all(text.lstrip("\ufeff"), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    if first.tag.endswith(":null"):
        raise SlipwayError(f"{path} starts with an empty document, the only one the kubelet reads. Remove a `---`.")
    for line in _repeated_keys(first):
        raise SlipwayError(f"{path}, line {line}: a key is repeated. Keep one.")
    return documents[0]


def _repeated_keys(node: yaml.Node) -> Iterator[int]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                yield key.start_mark.line + 1
            seen.add(key.value)
            yield from _repeated_keys(value)


def _pruned(value: Any, shape: Any, field: str, faults: list[str]) -> Any:
    """The value with None for each part of the wrong type, and without unknown keys. Both add to `faults`."""
    prefix = f"{field}: " if field else ""
    if value is None:
        return None
    if isinstance(shape, dict) and isinstance(value, dict):
        unknown = [key for key in value if key not in shape]
        if unknown and ".env[" in field:
            faults.append(f"{prefix}only `name` and `value` belong here. Write `- name: NAME` and `value: VALUE`.")
        else:
            faults += [prefix + describe_unknown(key, list(shape)) for key in unknown]
        return {key: _pruned(value.get(key), shape[key], f"{field}.{key}".lstrip("."), faults) for key in shape}
    if isinstance(shape, list) and isinstance(value, list):
        return [_pruned(item, shape[0], f"{field}[{index}]", faults) for index, item in enumerate(value)]
    if isinstance(shape, type) and isinstance(value, shape):
        return value
    if isinstance(shape, dict):
        wanted = f"a mapping. Its keys are {', '.join(shape)}"
    elif isinstance(shape, list):
        wanted = "a list. Start each item with a dash"
    else:
        wanted = "text. Quote it" if shape is str else "true or false, without quotes"
    faults.append(f"{prefix}this must be {wanted}.")
    return None


def _file_faults(document: dict[str, Any], found: Mapping[str, Any], minor: int, gate_on: bool) -> Iterator[str]:
    if document["kind"] != "CredentialProviderConfig":
        yield "kind: missing or wrong. Write CredentialProviderConfig."
    if document["apiVersion"] not in _FILE_VERSIONS:
        yield f"apiVersion: missing or unknown. Write {_FILE_VERSIONS[0]}."
    if not document["providers"]:
        yield "providers: there is none. Add one, or remove the file."
    names: list[str | None] = []
    for index, provider in enumerate(document["providers"] or []):
        if provider is None:
            yield f"providers[{index}]: the item is empty. Remove it."
            continue
        faults = [*_name_faults(provider["name"], names, found), *_provider_faults(provider)]
        if provider["tokenAttributes"] is not None:
            faults += _token_faults(provider, document["apiVersion"], minor, gate_on)
        yield from (f"providers[{index}].{fault}" for fault in faults)
        names.append(provider["name"])


def _name_faults(name: str | None, earlier: list[str | None], found: Mapping[str, Any]) -> Iterator[str]:
    if not name:
        yield f"name: missing. Give the name of a program in {found['bin_dir']}."
    elif name in (".", "..") or "/" in name or " " in name:
        yield "name: not a plain file name. Give the program's name, without slashes or spaces."
    elif name in earlier:
        yield f"name: {name} is listed twice. Merge the two entries."
    elif name not in found["programs"]:
        yield f"name: {found['bin_dir']}/{name} does not exist. Install the program, or remove the provider."
    elif not found["programs"][name]:
        yield f"name: {found['bin_dir']}/{name} is not an executable file. Check its mode (`chmod +x`) and its mount."


def _provider_faults(provider: dict[str, Any]) -> Iterator[str]:
    if provider["apiVersion"] not in _PROTOCOLS:
        yield f"apiVersion: missing or unknown. Write {_PROTOCOLS[0]}, or v1beta1 or v1alpha1 for an older program."
    if not provider["matchImages"]:
        yield 'matchImages: there is no pattern. Add one, such as "*.registry.example".'
    for index, pattern in enumerate(provider["matchImages"] or []):
        if not pattern or not _IMAGE_PATTERN.fullmatch(pattern):
            yield f"matchImages[{index}]: not a pattern. Write HOST[:PORT][/PATH], with no spaces and a numeric port."
    duration = nanoseconds(provider["defaultCacheDuration"] or "")
    if duration is None or duration < 0:
        yield "defaultCacheDuration: missing, negative or unreadable. Write a duration in h, m or s, such as 12h or 0s."


def _token_faults(provider: dict[str, Any], file_version: str | None, minor: int, gate_on: bool) -> Iterator[str]:
    token = provider["tokenAttributes"]
    if minor < 33:
        yield "tokenAttributes: Kubernetes knows this only from 1.33. Remove it, or upgrade."
        return
    if not gate_on:
        yield f"tokenAttributes: the feature gate {TOKEN_GATE} is off. Switch it on for the kubelet."
    if provider["apiVersion"] != _PROTOCOLS[0] or file_version != _FILE_VERSIONS[0]:
        yield "tokenAttributes: this needs v1 in the apiVersion of both the file and the provider. Change them."
    if not token["serviceAccountTokenAudience"]:
        yield "tokenAttributes.serviceAccountTokenAudience: missing. Give the audience that the registry expects."
    if token["requireServiceAccount"] is None:
        yield "tokenAttributes.requireServiceAccount: missing. Write true or false."
    if minor == 33 and token["cacheType"] is not None:
        yield "tokenAttributes.cacheType: Kubernetes knows this only from 1.34. Remove it until you upgrade."
    if minor > 33 and token["cacheType"] not in ("ServiceAccount", "Token"):
        yield "tokenAttributes.cacheType: missing or unknown. Write ServiceAccount or Token."
    if token["requireServiceAccount"] is False and token[_ANNOTATION_LISTS[0]]:
        yield f"tokenAttributes.{_ANNOTATION_LISTS[0]}: this needs `requireServiceAccount: true`. Set it."
    seen = set()
    for field in _ANNOTATION_LISTS:
        for index, key in enumerate(token[field] or []):
            if not _QUALIFIED_NAME.fullmatch((key or "").lower()):
                yield f"tokenAttributes.{field}[{index}]: not an annotation key. Write NAME or DOMAIN/NAME."
            elif key in seen:
                yield f"tokenAttributes.{field}[{index}]: {key} is listed twice. Keep it once, in one of the lists."
            seen.add(key)
