"""Which versions their makers no longer support, which have container escapes, and which belong together."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ...module_utils._base.version_numbers import numbers, series
from .version_table import Series

# The last day or month of support. A minor version that is older than all of these has none either.
END_OF_SUPPORT: dict[str, dict[Series, str]] = {
    "kubernetes": {
        (1, 32): "2026-02-28",
        (1, 33): "2026-06-28",
        (1, 34): "2026-10-27",
        (1, 35): "2027-02-28",
        (1, 36): "2027-06-28",
    },
    "etcd": {(3, 5): "2027-07"},
    "containerd": {
        (1, 7): "2026-09",
        (2, 0): "2027-03",
        (2, 1): "2026-07-03",
        (2, 2): "2026-11-06",
        (2, 3): "2028-04-30",
    },
}
# For each escape, the first release of each minor version that is free of it.
ESCAPES = {"runc": {"CVE-2025-31133, CVE-2025-52565 and CVE-2025-52881": ("1.2.8", "1.3.3", "1.4.0")}}
# From containerd's RELEASES.md: by Kubernetes version, the first release of each of its minor versions that fits.
CONTAINERD_FOR: dict[Series, tuple[str, ...]] = {
    (1, 32): ("1.7.24", "2.0.1", "2.1.0"),
    (1, 33): ("1.7.24", "2.0.4", "2.1.0"),
    (1, 34): ("1.7.28", "2.0.6", "2.1.3"),
    (1, 35): ("1.7.28", "2.1.5", "2.2.0"),
    (1, 36): ("2.2.0",),
}


def _reaches(version: str, firsts: tuple[str, ...]) -> bool:
    in_series = any(series(version) == series(first) and numbers(version) >= numbers(first) for first in firsts)
    return in_series or numbers(version) >= numbers(firsts[-1])


def _containerd_for(kubernetes: str) -> tuple[str, ...]:
    return CONTAINERD_FOR.get(min(series(kubernetes), max(CONTAINERD_FOR)), ("0",))


def fit(kubernetes: str, containerd: str) -> bool:
    return _reaches(containerd, _containerd_for(kubernetes))


def misfit(kubernetes: str, containerd: str) -> str:
    wanted = " or ".join(_containerd_for(kubernetes))
    return "" if fit(kubernetes, containerd) else f"kubernetes {kubernetes} wants containerd {wanted}, or later"


def concerns(versions: Mapping[str, str], now: float) -> list[str]:
    """A phrase for each version that should be replaced."""
    today, found = time.strftime("%Y-%m-%d", time.gmtime(now)), []
    for package, version in versions.items():
        ends = END_OF_SUPPORT.get(package, {})
        end = ends.get(series(version))
        if end and today[: len(end)] > end:
            found.append(f"{package} {version} is out of support since {end}")
        elif ends and series(version) < min(ends):
            found.append(f"{package} {version} is out of support")
        for names, fixed in ESCAPES.get(package, {}).items():
            if not _reaches(version, fixed):
                found.append(f"{package} {version} has the container escapes {names}")
    return found
