"""Imports the image archives that the operator has put in `<data-dir>/agent/images`."""

from __future__ import annotations

import bz2
import gzip
import json
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from typing import IO, Any, Callable

from . import _stamps
from ._errors import SlipwayError
from ._layout import Layout
from ._outcome import Outcome
from ._process import run

STAMP = "images"
LIMIT = 1800
OPENERS: Mapping[str, Callable[..., Any]] = {
    ".tar": open,
    ".tar.gz": gzip.open,
    ".tgz": gzip.open,
    ".tar.bz2": bz2.open,
    ".tbz": bz2.open,
}


def load(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["data_dir"]), Outcome()
    ctr = [spec["ctr"], "--namespace=k8s.io", "images"]
    for name in spec["archives"]:
        opener = next(opener for suffix, opener in OPENERS.items() if name.endswith(suffix))
        with tempfile.NamedTemporaryFile(dir=layout.data, prefix=".slipway-") as plain:
            try:
                with opener(f"{layout.images}/{name}", "rb") as source:
                    shutil.copyfileobj(source, plain)
                plain.flush()
                images = names_in(plain)
            except (OSError, EOFError, tarfile.TarError, KeyError, TypeError, ValueError) as error:
                raise SlipwayError(f"{layout.images}/{name} is not an image archive ({error}). Replace it.") from None
            run([*ctr, "import", f"--snapshotter={spec['snapshotter']}", plain.name], timeout=LIMIT)
        for image in images:
            aliases = [f"{registry}/{image.partition('/')[2]}" for registry in spec["extra_registries"]]
            if aliases:
                run([*ctr, "tag", "--force", image, *aliases])
            for reference in (image, *aliases):
                # Keeps the kubelet's garbage collection away from what cannot be pulled again.
                run([*ctr, "label", reference, "io.cri-containerd.pinned=pinned"])
        outcome.change(f"import {name}")
    _stamps.leave(layout, STAMP, spec, ())
    return outcome


def names_in(stream: IO[bytes]) -> list[str]:
    stream.seek(0)
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        members = {member.name.removeprefix("./"): member for member in archive if member.isfile()}
        is_oci = "index.json" in members
        listing = json.load(archive.extractfile(members["index.json" if is_oci else "manifest.json"]) or stream)
    if is_oci:
        names = [entry.get("annotations", {}).get("io.containerd.image.name") for entry in listing["manifests"]]
    else:
        names = [name for entry in listing for name in entry.get("RepoTags") or ()]
    return [qualified(name) for name in names if name]


def qualified(image: str) -> str:
    first, slash, _ = image.partition("/")
    if slash and ("." in first or ":" in first or first == "localhost"):
        return image
    return f"docker.io/{image}" if slash else f"docker.io/library/{image}"
