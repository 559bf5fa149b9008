"""What preflight says of the bundle, the pinned checksums and the registries' files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._base.image_names import canonical
from ..._formats import releases
from ..._formats.registries import doubts, tls_files
from ..components import provision, runtime, staging
from ..state import sources
from ..state.node import Node
from ..state.situation import Situation

MOST_NAMED = 4


def _named(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def faults(node: Node, situation: Situation) -> Iterator[tuple[str, str, str]]:
    host, architecture = node.host, releases.ARCHITECTURES.get(node.host.survey.architecture)
    if not (host.settings.variables.airgap_dir and architecture):
        return
    bundle = host.survey.bundle
    if bundle.problem:
        yield sources.VARIABLE, bundle.problem, ""
        return
    if architecture not in bundle.images:
        problem = f"The bundle is for {' and '.join(bundle.images)}, and this host is {architecture}."
        yield sources.VARIABLE, problem, f"Add {architecture} to slipway_architectures, and run the playbook bundle."
        return
    # A host that joins in a minor step starts at the old version.
    spec = provision.spec(node, situation) if host.settled else staging.provision_spec(node, situation)
    downloads, images = [each for each in spec.downloads if each.bundled], bundle.images[architecture]
    paths = [*(download.bundled for download in downloads), *images.values()]
    lacking = [path for path in paths if path not in bundle.files]
    pause = canonical(runtime.pause_image(node, situation))
    if not node.external_runtime and pause not in images:
        lacking.append(f"the image {pause}")
    if lacking:
        remedy = "Run the playbook bundle with this inventory, and with the same versions set in it."
        yield sources.VARIABLE, f"The bundle lacks {_named(lacking)}.", remedy
    for download in downloads:
        path = download.bundled
        if bundle.files.get(path, download.sha256) != download.sha256:
            problem = f"The bundle's {path} has the checksum {bundle.files[path]}, which is not the pinned one."
            yield "slipway_checksums", problem, "Correct the pin, or make the bundle again."


def unbundled(node: Node, images: Iterable[str]) -> Iterator[str]:
    """Only a warning, as a registry inside the site may have them."""
    held = sources.images_held(node.host)
    lacking = [image for image in dict.fromkeys(images) if held and canonical(image) not in held]
    if lacking:
        yield (
            f"The addons name {_named(lacking)}, which the bundle lacks. Unless a registry that the hosts reach has "
            "them, run the playbook bundle again."
        )


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    survey, settings = node.host.survey, node.host.settings
    for path in () if node.external_runtime else tls_files(settings.registries):
        if survey.kind_of(path) != "file":
            yield f"The registries name {path}, which is not a file on this host. Pulls that need it will fail."
    yield from doubts(settings.registries)
    variables = settings.variables
    if not (variables.airgap_dir or variables.checksums) or survey.architecture not in releases.ARCHITECTURES:
        return
    spec = provision.spec(node, situation)
    if spec.is_done(survey.stamps):
        return
    if not variables.airgap_dir:
        unpinned = [sources.path_of(each, variables) for each in spec.downloads if not each.sha256]
        if unpinned:
            yield f"slipway_checksums has no entry for {_named(unpinned)}. The published checksums are used there."
        return
    lacking = survey.lacking_packages
    packages = [lacking[need] for need in spec.packages if need in lacking]
    if packages:
        yield (
            f"These packages are missing, and are not in the bundle: {' '.join(packages)}. They are installed from "
            "the host's package sources. If it has none, install them first."
        )
    if node.external_runtime:
        yield "The bundle's images do not reach a runtime that you run. Import those in its directory images yourself."
