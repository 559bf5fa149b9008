"""Where a host's files come from, a mirror or the bundle, and what they are checked against."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ....module_utils._model.downloads import BundledImage, Download
from ..._formats import releases
from ..._options.variables import Variables
from .model import Host

VARIABLE = "slipway_airgap_dir"


def path_of(download: Download, variables: Variables) -> str:
    """The official URL without its scheme, which is the path in a mirror and in the bundle."""
    return download.url.removeprefix(f"{variables.mirror}/" if variables.mirror else "https://")


def pin_for(path: str, variables: Variables) -> str:
    """The longest name wins."""
    parts = path.split("/")
    names = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((variables.checksums[name] for name in names if name in variables.checksums), "")


def routed(host: Host, downloads: Iterable[Download]) -> list[Download]:
    variables, found = host.settings.variables, []
    for download in downloads:
        path = path_of(download, variables)
        pin = pin_for(path, variables)
        if variables.airgap_dir:
            sha256 = pin or host.survey.bundle.files.get(path, "")
            found.append(Download(download.files, bundled=path, sha256=sha256))
        else:
            found.append(replace(download, sha256=pin))
    return found


def images_held(host: Host) -> Mapping[str, str]:
    """The path of each image that the bundle has for this host's architecture."""
    return host.survey.bundle.images.get(releases.ARCHITECTURES.get(host.survey.architecture, ""), {})


def bundled_images(host: Host) -> list[BundledImage]:
    checksums = host.survey.bundle.files
    return [BundledImage(name, path, checksums.get(path, "")) for name, path in sorted(images_held(host).items())]
