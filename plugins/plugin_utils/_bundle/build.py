"""Fills a bundle with what the hosts of an inventory would download."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ...module_utils._base import files, image_names
from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.http import Network, shown
from ...module_utils._base.outcome import Outcome
from ...module_utils._base.process import which
from ...module_utils._host import binaries, mirror
from ...module_utils._model.downloads import Download
from ...module_utils._model.survey import Survey
from .._addons.files import Files
from .._formats import releases
from .._options.settings import Settings
from .._options.variables import Variables
from .._plan.components import executor
from .._plan.components.packaged import addons as packaged
from .._plan.state import defaults, sources
from . import addons as bundled_addons
from . import catalogue, images
from .store import Store, checksum

PARALLEL = 4
LARGEST_ADDON = 64 << 20
# A host's glibc is not known here, so both builds of containerd go in.
NEW_GLIBC, OLD_GLIBC = "99", "0"


def fill(
    root: Path, server: Settings | None, hosts: Sequence[tuple[str, Settings]], files: Files, check_mode: bool
) -> Outcome:
    """`hosts` are roles and settings, and `server` speaks for the cluster."""
    lacking: dict[tuple[str, str], str] = {}
    try:
        first = server or hosts[0][1]
        available = _available(root, first.variables)
        store = Store(root, check_mode)
        # What an agent leaves unset, it gets from the cluster.
        shared = _versions(first.variables, defaults.choose(first.variables, available))
        first = replace(first, variables=replace(first.variables, version=shared["kubernetes"]))
        of_cluster = _addons(store, first, files)
        registry = first["system-default-registry"]
        for role, settings in [each for index, each in enumerate(hosts) if each not in hosts[:index]]:
            variables = settings.variables
            versions = _versions(variables, shared)
            pause = settings["pause-image"] or releases.pause_image(versions["kubernetes"], registry)
            own = executor.named(variables.executor).official_images(versions, registry) if role == "server" else {}
            for architecture in variables.architectures:
                # Patches are applied with kubectl, which is among a server's files.
                _release_files(store, variables, versions, architecture, role == "server" or bool(variables.patches))
                for image in (pause, *own.values(), *of_cluster, variables.verify_image, *variables.bundle_images):
                    _image(store, settings, image_names.canonical(image), architecture)
                for name, image in packaged.images(first).items():
                    if (name, architecture) not in lacking:
                        lacking[name, architecture] = _optional_image(store, settings, name, image, architecture)
        store.finish()
    except OSError as error:
        raise SlipwayError(
            f"{error.filename or root} cannot be written: {error.strerror}. Check slipway_airgap_dir and its disk."
        ) from None
    return Outcome(store.changes, notices=list(filter(None, lacking.values())))


def _available(root: Path, variables: Variables) -> Mapping[str, Sequence[str]]:
    """A bundle that is filled again keeps its versions, as the cluster that was built from it does."""
    earlier = catalogue.read(root)
    if earlier and earlier.finished:
        return defaults.versions_in(earlier.files)
    machine = next(machine for machine, name in releases.ARCHITECTURES.items() if name in variables.architectures)
    probe = defaults.mirror_probe(variables, Survey(architecture=machine, glibc=NEW_GLIBC))
    return mirror.probe(probe, check_mode=False).output if probe else {}


def _versions(variables: Variables, below: Mapping[str, str]) -> dict[str, str]:
    return {**below, **variables.versions, **({"kubernetes": variables.version} if variables.version else {})}


def _network(variables: Variables) -> Network:
    return Network(variables.env, variables.ca_certificates)


def _downloads(
    variables: Variables, versions: Mapping[str, str], architecture: str, server: bool, glibc: str = NEW_GLIBC
) -> dict[str, Download]:
    machine = next(machine for machine, name in releases.ARCHITECTURES.items() if name == architecture)
    found = releases.downloads(
        versions, Survey(architecture=machine, glibc=glibc), variables.mirror, server=server, runtime=True, cni_bin=""
    )
    return {sources.path_of(download, variables): download for download in found}


def _keep(store: Store, path: str, download: Download, variables: Variables, network: Network) -> None:
    pin = sources.pin_for(path, variables)
    store.keep(path, lambda stream: binaries.save(replace(download, sha256=pin), stream, network), pin)


def _release_files(
    store: Store, variables: Variables, versions: Mapping[str, str], architecture: str, server: bool
) -> None:
    needed, network = _downloads(variables, versions, architecture, server), _network(variables)
    wanted = {**needed, **_downloads(variables, versions, architecture, server, OLD_GLIBC)}
    crictl = releases.crictl_download(versions["kubernetes"], architecture, variables.mirror)
    wanted[sources.path_of(crictl, variables)] = crictl

    def keep(path: str) -> None:
        try:
            _keep(store, path, wanted[path], variables, network)
        except binaries.NotFound:
            if path in needed:
                raise
            store.note_unpublished(shown(wanted[path].url))
        except SlipwayError:
            # A mirror may refuse what it lacks, and a host can do without this one.
            if wanted[path] is not crictl:
                raise

    published = [path for path, each in wanted.items() if shown(each.url) not in store.catalogue.unpublished]
    with ThreadPoolExecutor(PARALLEL) as pool:
        list(pool.map(keep, published))


def _image(store: Store, settings: Settings, image: str, architecture: str) -> None:
    # The hash keeps apart two names that differ only in what a file name cannot hold.
    readable = re.sub(r"[^\w.-]+", "_", image, flags=re.ASCII).lstrip("_")[:150]
    path = f"images/{architecture}/{readable}-{hashlib.sha256(image.encode()).hexdigest()[:8]}.tar"
    access = (_network(settings.variables), settings.registries, settings["disable-default-registry-endpoint"])
    store.keep(path, lambda stream: images.save(image, architecture, stream, *access))
    store.catalogue.images.setdefault(architecture, {})[image] = path


def _optional_image(store: Store, settings: Settings, name: str, image: str, architecture: str) -> str:
    """A cluster works without a packaged component's image. Returns a warning, or nothing."""
    try:
        _image(store, settings, image_names.canonical(image), architecture)
    except SlipwayError as error:
        return (
            f"The bundle lacks the {architecture} image of {name}, which will not start without it. {error} "
            f"To do without {name}, add it to `disable`."
        )
    return ""


def _addons(store: Store, settings: Settings, addon_files: Files) -> list[str]:
    """Stores their charts and manifests, and returns their images."""
    variables, network = settings.variables, _network(settings.variables)

    def download(url: str, target: Path) -> None:
        files.write(str(target), binaries.read_url(url, LARGEST_ADDON, network), 0o644)

    def contents(root: Path) -> dict[Path, str]:
        return {path.relative_to(root): checksum(path) for path in sorted(root.glob("addons/**/*")) if path.is_file()}

    before = contents(store.root)
    with tempfile.TemporaryDirectory(prefix="slipway-") as name:
        scratch = Path(name)
        root = scratch / "bundle" if store.check_mode else store.root
        helm = _helm(store, variables, scratch) if bundled_addons.needs_helm(variables, addon_files) else ""
        with _environment(images.trusting(network, scratch)):
            found = bundled_addons.gather(
                variables, root, helm, download, addon_files, settings["system-default-registry"]
            )
        store.changes += [f"save {path}" for path, sha256 in contents(root).items() if before.get(path) != sha256]
    return found


def _helm(store: Store, variables: Variables, scratch: Path) -> str:
    """Stores the servers' Helm. Returns a Helm that the controller can run: the same one, if it can run that."""
    own = releases.ARCHITECTURES.get(platform.machine()) if platform.system() == "Linux" else None
    network, program = _network(variables), scratch / "helm"

    def release(architecture: str) -> tuple[str, Download]:
        found = releases.helm_download(variables.versions.get("helm", releases.HELM), architecture, variables.mirror)
        return sources.path_of(found, variables), found

    for architecture in variables.architectures:
        _keep(store, *release(architecture), variables, network)
    if own:
        path, download = release(own)
        stored = path in store.catalogue.files and checksum(store.root / path) == store.catalogue.files[path]
        with (store.root / path).open("rb") if stored else tempfile.TemporaryFile() as stream:
            if not stored:
                binaries.save(replace(download, sha256=sources.pin_for(path, variables)), stream, network)
            binaries.install(stream, {"helm": str(program)}, path)
    elif not which("helm"):
        raise SlipwayError("Finding the images of the charts in slipway_addons needs helm here. Install it.")
    return str(program) if own else "helm"


@contextmanager
def _environment(env: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(env)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
