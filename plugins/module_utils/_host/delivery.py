"""A host's side of taking files from the bundle on the controller.

A step that lacks files does nothing but name them. The controller copies those and calls it again with `delivered`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._model.downloads import LACKS, BundledImage, Download
from .binaries import sha256_of


def request(needed: Iterable[Download | BundledImage], delivered: Mapping[str, str]) -> Outcome | None:
    lacking = [each.bundled for each in needed if each.bundled and each.bundled not in delivered]
    return Outcome(output={LACKS: lacking}) if lacking else None


@contextlib.contextmanager
def verified(entry: Download | BundledImage, delivered: Mapping[str, str]) -> Iterator[IO[bytes]]:
    with open(delivered[entry.bundled], "rb") as stream:
        found = sha256_of(stream)
        if found != entry.sha256:
            raise SlipwayError(
                f"The checksum of {entry.bundled} from slipway_airgap_dir is wrong: expected {entry.sha256}, "
                f"found {found}. It was not installed. Copy the bundle again, or repair it with the playbook bundle."
            )
        stream.seek(0)
        yield stream
