"""Imports the bundle's images, and the archives that the operator has put in `<data-dir>/agent/images`."""

from __future__ import annotations

import json
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from typing import IO

from .._base import stamps
from .._base.errors import SlipwayError
from .._base.image_names import OPENERS, qualified
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._base.progress import doing
from .._host import delivery
from .._model.host_steps import ImportImages, PullImages

LIMIT = 1800
# Holds the checksum of the bundle's archive that an image came from.
SOURCE_LABEL = "slipway.archive"
PINNED = "io.cri-containerd.pinned"


def load(spec: ImportImages, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.data_dir), Outcome()
    delivered, bundled = spec.delivered, spec.bundled_images
    lacking = [image for image in bundled if image.name not in _imported_from(spec, image.sha256)]
    if request := delivery.request(lacking, delivered):
        return request
    for image in bundled:
        if image in lacking:
            with delivery.verified(image, delivered):
                _import(spec, delivered[image.bundled], image.name)
            outcome.change(f"import {image.name}")
        _pin(spec, image.name, f"{SOURCE_LABEL}={image.sha256}")
    for name in spec.archives:
        opener = next(opener for suffix, opener in OPENERS.items() if name.endswith(suffix))
        with tempfile.NamedTemporaryFile(dir=layout.data, prefix=".slipway-") as plain:
            try:
                with opener(f"{layout.images}/{name}", "rb") as source:
                    shutil.copyfileobj(source, plain)
                plain.flush()
                images = names_in(plain)
            except (OSError, EOFError, tarfile.TarError, KeyError, TypeError, ValueError) as error:
                raise SlipwayError(f"{layout.images}/{name} is not an image archive ({error}). Replace it.") from None
            _import(spec, plain.name, name)
        for reference in images:
            _pin(spec, reference)
        outcome.change(f"import {name}")
    stamps.leave(layout, spec.stamp, spec.stamped(), ())
    return outcome


def ctr(spec: ImportImages | PullImages, *words: str, timeout: float = 60) -> str:
    argv = [spec.ctr, f"--address={spec.ctr_address}", "--namespace=k8s.io", "images", *words]
    return run(argv, timeout=timeout).stdout


def _imported_from(spec: ImportImages, sha256: str) -> list[str]:
    return ctr(spec, "list", "--quiet", f'labels."{SOURCE_LABEL}"=="{sha256}"').split()


def _import(spec: ImportImages, path: str, name: str) -> None:
    with doing(f"importing {name}"):
        # Without --local, ctr 2 unpacks for overlayfs alone.
        ctr(spec, "import", "--local", f"--snapshotter={spec.snapshotter}", path, timeout=LIMIT)


def _pin(spec: ImportImages, image: str, *labels: str) -> None:
    """Keeps the kubelet's garbage collection away from what cannot be pulled again."""
    aliases = [f"{registry}/{image.partition('/')[2]}" for registry in spec.extra_registries]
    aliases = [alias for alias in aliases if alias != image]
    if aliases:
        ctr(spec, "tag", "--force", image, *aliases)
    for reference in (*aliases, image):
        ctr(spec, "label", reference, f"{PINNED}=pinned", *labels)


def names_in(stream: IO[bytes]) -> list[str]:
    stream.seek(0)
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        members = {member.name.removeprefix("./"): member for member in archive if member.isfile()}
        is_oci = "index.json" in members
        listing = json.load(archive.extractfile(members["index.json" if is_oci else "manifest.json"]) or stream)
    if is_oci:
        return list(filter(None, (_oci_name(entry.get("annotations", {})) for entry in listing["manifests"])))
    return [qualified(name) for entry in listing for name in entry.get("RepoTags") or ()]


def _oci_name(annotations: Mapping[str, str]) -> str:
    """skopeo and podman write only the standard annotation, which containerd takes as it is unless it is a bare tag."""
    own, standard = (
        annotations.get("io.containerd.image.name"),
        annotations.get("org.opencontainers.image.ref.name", ""),
    )
    return qualified(own) if own else standard if set(standard) & set("/:@") else ""
