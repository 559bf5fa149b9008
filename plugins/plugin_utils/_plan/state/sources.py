"""Where a host's files come from, a mirror or the bundle, and what they are checked against."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._formats import releases
from ..._options.variables import Variables
from .model import Host

VARIABLE = "slipway_airgap_dir"


def path_of(download: Mapping[str, Any], variables: Variables) -> str:
    """The official URL without its scheme, which is the path in a mirror and in the bundle."""
    return str(download["url"]).removeprefix(f"{variables.mirror}/" if variables.mirror else "https://")


def pin_for(path: str, variables: Variables) -> str:
    """The longest name wins."""
    parts = path.split("/")
    names = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((variables.checksums[name] for name in names if name in variables.checksums), "")


def bundle_of(host: Host) -> Mapping[str, Any]:
    return {"root": "", "files": {}, "images": {}, **host.survey.get("bundle", {})}


def routed(host: Host, downloads: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    variables, found = host.settings.variables, []
    for download in downloads:
        path = path_of(download, variables)
        pin = pin_for(path, variables)
        if variables.airgap_dir:
            sha256 = pin or bundle_of(host)["files"].get(path, "")
            found.append({"bundled": path, "sha256": sha256, "files": download["files"]})
        else:
            found.append({**download, **({"sha256": pin} if pin else {})})
    return found


def for_provision(host: Host) -> dict[str, Any]:
    variables = host.settings.variables
    return {
        **({"bundle": bundle_of(host)["root"]} if variables.airgap_dir else {}),
        **({"ca_certificates": variables.ca_certificates} if variables.ca_certificates else {}),
    }


def _images(host: Host) -> Iterator[tuple[str, str]]:
    yield from sorted(
        bundle_of(host)["images"].get(releases.ARCHITECTURES.get(host.survey["architecture"]), {}).items()
    )


def for_images(host: Host) -> dict[str, Any]:
    bundle = bundle_of(host)
    images = [{"name": name, "bundled": path, "sha256": bundle["files"].get(path, "")} for name, path in _images(host)]
    return {"bundle": bundle["root"], "bundled_images": images} if images else {}
