"""A release file that a host needs."""

from collections.abc import Mapping
from dataclasses import dataclass

from .serialization import optional

# The key of the output by which a step asks for files of the bundle.
LACKS = "lacks"


@dataclass(frozen=True)
class Download:
    """It has a `url`, or else its path in the bundle as `bundled`."""

    # From names in the archive to paths on the host. A bare binary has the empty name.
    files: Mapping[str, str]
    url: str = optional(str)
    checksum_url: str = optional(str)
    # With this, the published checksum is not asked for.
    sha256: str = optional(str)
    bundled: str = optional(str)
    # The variable that gave the URL, if that is not slipway_mirror.
    source: str = optional(str)


@dataclass(frozen=True)
class BundledImage:
    name: str
    bundled: str
    sha256: str
