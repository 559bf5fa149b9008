"""Checks what the user has written for each addon. Nothing is read from files or the network here."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.go_duration import nanoseconds
from .._formats.unknown_keys import describe_unknown
from .._options import scalars, secrets
from .._options.report import Invalid, Report, kind_of, nearest, shown
from . import catalogue, documents
from .manifests import merged

VARIABLE = "slipway_addons"
EXTRA_MANIFESTS = "extra_manifests"
DNS = "cluster-dns"
SOURCES = ("content", "src", "template", "url", "chart")
# Helm's limit for the name of a release.
LONGEST_NAME = 53
MOST_ADDONS = 500
# Enough to choose an entry's source. Its values wait for the plan, which knows the cluster.
NO_FACTS = {"cluster": {}, "balancer_port": 6444}


@dataclass(frozen=True)
class Declared:
    name: str
    # One of SOURCES, and its value.
    kind: str
    source: Any = field(repr=False)
    variable: str = VARIABLE
    from_catalogue: bool = False
    namespace: str = ""
    prune: str = "safe"
    wait: bool = True
    timeout: int = 0
    checksum: str = ""
    patches: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    repo: str = field(default="", repr=False)
    version: str = ""
    release: str = ""
    values: dict[str, Any] = field(default_factory=dict, repr=False)
    username: str = ""
    password: str = field(default="", repr=False)
    ca: str = ""
    insecure: bool = False
    plain_http: bool = False


def label(value: Any, longest: int = LONGEST_NAME) -> str:
    remedy = f"Use up to {longest} lower-case letters, digits and hyphens."
    return scalars.matching(value, rf"[a-z0-9]([-a-z0-9]{{0,{longest - 2}}}[a-z0-9])?", "a valid name", remedy)


def _url(value: Any, schemes: str = "https?") -> str:
    text = scalars.text(value)
    with contextlib.suppress(ValueError):
        if re.fullmatch(rf"({schemes})://[!-~]+", text) and urlsplit(text).hostname and urlsplit(text).port != 0:
            return text
    raise Invalid("The value is not a URL.", "Start it with https://, and encode spaces. A file goes in `src`.")


def _path(value: Any) -> str:
    text = scalars.text(value)
    if re.match(r"\w+://", text):
        raise Invalid("The value is a URL, not a path.", "Put it in `url`.")
    return text


def _chart(value: Any) -> str:
    text = scalars.text(value)
    if text.startswith("-"):
        raise Invalid(f"{shown(text)} is not a chart.", "Give its name, its URL or its path.")
    return _url(text, "https?|oci") if "://" in text else text


def _checksum(value: Any) -> str:
    pattern, remedy = r"(?i)(sha256:)?[0-9a-f]{64}|(sha512:)?[0-9a-f]{128}", "Write sha256: and 64 hex digits."
    digest = scalars.matching(value, pattern, "a checksum", remedy).lower().rpartition(":")[2]
    return f"sha{len(digest) * 4}:{digest}"


def _prune(value: Any) -> str:
    if not isinstance(value, str) or value.strip() not in ("safe", "all"):
        raise Invalid("The value is neither safe nor all.", "`all` also deletes Namespaces, CRDs and volume claims.")
    return value.strip()


def _timeout(value: Any) -> int:
    duration = nanoseconds(value.strip()) if isinstance(value, str) else None
    return scalars.number(value if duration is None else duration // 10**9, 1, 86400)


def mapping(value: Any) -> dict[str, Any]:
    """Itself, or the documents of its YAML text laid over each other."""
    parts = [part.value for part in documents.read(value, "the text", [])] if isinstance(value, str) else [value]
    result: dict[str, Any] = {}
    for part in parts:
        if not isinstance(part, dict):
            raise Invalid(f"This is {kind_of(part)}, not a mapping.", "Write one `key: value` a line.")
        result = merged(result, part)
    return result


def _patches(value: Any) -> tuple[dict[str, Any], ...]:
    patches = []
    for patch in value if isinstance(value, list) else [value]:
        if not isinstance(patch, dict) or {"kind", "name", "merge"} != patch.keys() - {"namespace"}:
            raise Invalid("A patch does not have the keys kind, name and merge.", "Give those, and at most namespace.")
        names = {key: scalars.text(patch.get(key) or "") for key in ("kind", "name", "namespace")}
        patches.append({**names, "merge": mapping(patch["merge"])})
    return tuple(patches)


_MANIFESTS = SOURCES[:-1]
# How each key is read, and the sources that it goes with.
KEYS: dict[str, tuple[Callable[[Any], Any], tuple[str, ...]]] = {
    "name": (label, SOURCES),
    "content": (lambda value: value, ("content",)),
    "src": (_path, ("src",)),
    "template": (_path, ("template",)),
    "url": (_url, ("url",)),
    "chart": (_chart, ("chart",)),
    "namespace": (lambda value: label(value, 63), SOURCES),
    "prune": (_prune, SOURCES),
    "wait": (scalars.boolean, SOURCES),
    "timeout": (_timeout, SOURCES),
    "checksum": (_checksum, ("url",)),
    "patches": (_patches, _MANIFESTS),
    "repo": (lambda value: _url(value, "https?|oci"), ("chart",)),
    "version": (scalars.text, ("chart",)),
    "release": (label, ("chart",)),
    "values": (mapping, ("chart",)),
    "username": (scalars.text, ("chart",)),
    "password": (scalars.verbatim, ("chart",)),
    "ca": (scalars.string, ("chart",)),
    "insecure": (scalars.boolean, ("chart",)),
    "plain_http": (scalars.boolean, ("chart",)),
}


def one(written: Any) -> Declared:
    """Raises with all that is wrong in the entry's keys."""
    written = {"name": written} if isinstance(written, str) else written
    if not isinstance(written, dict):
        raise Invalid(f"This is {kind_of(written)}, not a mapping.", "Write it as {name: web, src: web.yaml}.")
    if "apiVersion" in written:
        raise Invalid("This is a manifest, not an addon.", "Put it under `content`, beside a `name`.")
    given = _read_keys(written)
    kinds = [kind for kind in SOURCES if kind in given]
    if "name" not in given:
        raise Invalid("It has no name.", "Add `name`, under which the cluster records it.")
    if given["name"] == DNS:
        raise Invalid("This name is that of the cluster's own DNS.", "Choose another, or set slipway_dns.")
    if len(kinds) > 1:
        raise Invalid(f"It has {' and '.join(kinds)}.", "Keep one, or make an addon of each.")
    if not kinds:
        given = _over_catalogue(given)
    kind = next(kind for kind in SOURCES if kind in given)
    if stray := [key for key in given if kind not in KEYS[key][1]]:
        raise Invalid(f"{', '.join(stray)} cannot go with {kind}.", "Remove it.")
    if ("username" in given) != ("password" in given):
        raise Invalid("It has only one of username and password.", "Give both.")
    source = given.pop(kind)
    if "repo" in given and "://" in source:
        raise Invalid("chart is a URL, so repo has no use.", "Remove repo, or give the chart's name alone.")
    if given.get("repo", "").startswith("oci://"):
        source = f"{given.pop('repo').rstrip('/')}/{source}"
    return Declared(kind=kind, source=source, from_catalogue=not kinds, **given)


def _read_keys(written: Mapping[str, Any]) -> dict[str, Any]:
    given, problems = {}, []
    for key, value in written.items():
        if key not in KEYS:
            problems.append(describe_unknown(key, tuple(KEYS)))
        # Empty content is an addon without objects, as a condition in a template can leave it.
        elif not scalars.is_empty(value) or (key == "content" and value is not None):
            try:
                given[key] = KEYS[key][0](value)
            except SlipwayError as error:
                problems.append(f"{key}: {error}")
    if problems:
        raise SlipwayError(" ".join(problems))
    return given


def _over_catalogue(given: Mapping[str, Any]) -> dict[str, Any]:
    if given["name"] not in catalogue.NAMES:
        meant = nearest(given["name"], catalogue.NAMES)
        remedy = f"Did you mean {meant}?" if meant else f"The catalogue has {', '.join(catalogue.NAMES)}."
        raise Invalid(f"It has none of {', '.join(SOURCES)}, and is not in the catalogue.", remedy)
    entry = _read_keys({**catalogue.entry(given["name"], NO_FACTS), "values": None})
    patches = (*entry.get("patches", ()), *given.get("patches", ()))
    return {**entry, **given, **({"patches": patches} if patches else {})}


def every(addons: Any, extra_manifests: Any, report: Report) -> list[Declared]:
    """The entries that are not at fault, in order."""
    report.secrets |= secrets_in(addons)
    found: dict[str, Declared] = {}
    for variable, value, read in ((VARIABLE, addons, one), (EXTRA_MANIFESTS, extra_manifests, _extra_manifest)):
        with report.reading(variable):
            for number, written in enumerate(_entries(value), 1):
                with report.reading(variable, _title(written, number)):
                    addon = read(written)
                    if found.setdefault(addon.name, addon) is not addon:
                        raise Invalid(f"Another addon is also named {addon.name}.", "Rename one.")
    return list(found.values())


def secrets_in(value: Any) -> set[str]:
    """Passwords, also in values and URLs. Manifests are left to those who parse them."""
    entries = [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]
    return secrets.in_registries([{**entry, "content": None} for entry in entries])


def _entries(value: Any) -> list[Any]:
    if scalars.is_empty(value):
        return []
    parts = [part.value for part in documents.read(value, "the text", [])] if isinstance(value, str) else [value]
    entries: list[Any] = []
    for part in parts:
        entries += (
            scalars.comma_separated(part) if isinstance(part, str) else part if isinstance(part, list) else [part]
        )
    if len(entries) > MOST_ADDONS:
        raise Invalid(f"There are more than {MOST_ADDONS} entries.", "Put files in a directory, which is one addon.")
    return [entry for entry in entries if entry not in (None, "")]


def _title(written: Any, number: int) -> str:
    name = written.get("name") if isinstance(written, dict) else written
    return name if isinstance(name, str) and re.fullmatch(r"[\w./-]{1,200}", name) else f"entry {number}"


def _extra_manifest(written: Any) -> Declared:
    """As in k3s, the file's name up to its first dot names the addon."""
    path = scalars.text(written)
    if "://" in path:
        raise Invalid("This is a URL, not a path.", "List it in slipway_addons, under `url`.")
    stem = os.path.basename(path.rstrip("/")).lstrip(".").partition(".")[0]
    name = re.sub(r"[^a-z0-9]+", "-", stem.lower())[:LONGEST_NAME].strip("-")
    if name in ("", DNS):
        raise Invalid("The file's name gives no name for an addon.", "List it in slipway_addons, with a `name`.")
    return Declared(name, "src", path, EXTRA_MANIFESTS)


def to_remove(written: Mapping[str, Any]) -> Declared:
    """Only the name counts, so that `state` can switch a task that is otherwise left as it is."""
    return Declared(_read_keys(written)["name"], "", None)
