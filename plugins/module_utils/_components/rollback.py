"""Which release a component's files name, and whether it may return to the one before."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._base import paths
from .._base.version_numbers import series
from .._model.component import Component

# After a new minor version, these may store data that the previous one cannot read.
ONE_WAY = {"etcd": "etcd", "kube-apiserver": "kubernetes"}


def mentioned(texts: Iterable[str]) -> list[tuple[str, str]]:
    """The package and version of each program that the texts give the path of."""
    pattern = re.compile(re.escape(paths.PROGRAMS) + r"/([a-z]+)/(\d+\.\d+\.\d+[-\w.]*)/")
    return [(found[1], found[2]) for text in texts for found in pattern.finditer(text)]


def versions_of(component: Component | None) -> dict[str, str]:
    return dict(mentioned(file.content for file in component.files)) if component else {}


def one_way_step(before: Component | None, after: Component) -> str:
    """The new version, if the change of version cannot always be rolled back."""
    package = ONE_WAY.get(after.name, "")
    old, new = versions_of(before).get(package, ""), versions_of(after).get(package, "")
    return new if old and series(new) > series(old) else ""
