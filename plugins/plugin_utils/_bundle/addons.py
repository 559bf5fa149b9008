"""The addons' part of an air-gap bundle: their charts and manifests, and the names of their images."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._addons.helm_cli import Helm
from ...module_utils._base import files
from ...module_utils._base.errors import SlipwayError
from ...module_utils._kube.api import encode
from ...module_utils._model.access import Access
from .._addons import declared, documents, loading, stored
from .._addons.files import Files
from .._addons.pod_images import images_in
from .._export import memory
from .._formats.faults import describe
from .._options.report import Report
from .._options.variables import Variables
from .._plan.components import dns
from .._plan.steps import addon_specs


def needs_helm(variables: Variables, files: Files | None = None) -> bool:
    """A HelmChart inside a manifest that is still to be downloaded is not seen here."""
    listed = declared.every(variables.addons, variables.extra_manifests, Report(""))
    if any(addon.kind == "chart" for addon in listed):
        return True
    local = [addon for addon in listed if addon.kind != "url"]
    return loading.load(local, replace(files or Files()), lambda urls, limit: [], Report("")).has_charts


def gather(
    variables: Variables,
    directory: Path,
    helm: str,
    download: Callable[[str, Path], None],
    files: Files | None = None,
    registry: str = "",
) -> list[str]:
    """Stores charts and URLs in `directory`, and returns the images of all addons, of DNS and of the Job runner.

    `files` is `addon_files.files_of(action, task_vars)`. Without it there are no templates, and paths start at the
    current directory. `registry` is the option system-default-registry.
    """

    def fetch(urls: Sequence[str], limit: int) -> list[bytes | SlipwayError]:
        return [_manifest(url, Path(stored.manifest(directory, url)), download) for url in urls]

    os.makedirs(directory / stored.FOLDER, exist_ok=True)
    report = Report("")
    listed = declared.every(variables.addons, variables.extra_manifests, report)
    addons = loading.load(listed, replace(files or Files()), fetch, report)
    if addons.faults:
        raise SlipwayError("\n".join(describe(addons.faults)))
    version = variables.version
    images = dns.images(variables.dns, version, registry)
    images += [addon_specs.job_image(version, registry)] if variables.addon_runner == "job" else []
    for addon in addons.listed:
        addon = addon_specs.completed(addon, declared.NO_FACTS)
        try:
            objects = addon["objects"] if "objects" in addon else _rendered(addon, directory, helm, variables, version)
        except SlipwayError as error:
            raise SlipwayError(f"{declared.VARIABLE}: {addon['name']}: {_without(addons.secrets, error)}") from None
        images += images_in(objects)
    return list(dict.fromkeys(images))


def _without(secrets: Sequence[str], error: SlipwayError) -> str:
    text = str(error)
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "********")
    return text


def _manifest(url: str, path: Path, download: Callable[[str, Path], None]) -> bytes | SlipwayError:
    """Always anew, so that the bundle holds what a run with a network would apply."""
    try:
        download(url, path)
    except SlipwayError as error:
        return error
    return path.read_bytes()


def _rendered(addon: Mapping[str, Any], directory: Path, helm: str, variables: Variables, version: str) -> list[Any]:
    if not helm:
        raise SlipwayError("It is a HelmChart inside a URL. For a bundle, list the chart itself in slipway_addons.")
    chart = addon["chart"]
    # Helm writes the repository's login there.
    with memory.directory() as scratch:
        # Pulling and rendering need no cluster.
        access = Access(data_dir=scratch, api_url="https://cluster.invalid")
        program = Helm(helm, scratch, access, variables.env, variables.wait_timeout)
        path = program.fetch(chart, chart["version"])
        if not chart["archive"]:
            files.write(stored.chart(directory, chart), Path(path).read_bytes(), 0o644)
        options = (f"--namespace={addon['namespace'] or 'default'}", f"--kube-version={version}", "--skip-tests")
        values = encode(chart["values"]).decode()
        text = program.run("template", chart["release"], path, *options, "--values=-", stdin=values)
    return [value for __, value in documents.read(text, "the output of helm template", [])]
