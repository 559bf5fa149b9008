"""Which release a component's files name, and whether it may return to the one before."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _layout
from ._api import Api
from ._component import Component
from ._errors import SlipwayError
from ._etcd import Etcd

# From a new minor version, each stores what the one before may not be able to read.
ONE_WAY = {"etcd": "etcd", "kube-apiserver": "kubernetes"}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.removeprefix("v").partition("-")[0].split(".") if part.isdecimal())


def series(version: str) -> tuple[int, ...]:
    """The major and minor numbers."""
    return numbers(version)[:2]


def mentioned(texts: Iterable[str]) -> list[tuple[str, str]]:
    """The package and version of each program that the texts give the path of."""
    pattern = re.compile(re.escape(_layout.PROGRAMS) + r"/([a-z]+)/(\d+\.\d+\.\d+[-\w.]*)/")
    return [(found[1], found[2]) for text in texts for found in pattern.finditer(text)]


def versions_of(component: Component | None) -> dict[str, str]:
    return dict(mentioned(file.content for file in component.files)) if component else {}


def one_way_step(before: Component | None, after: Component) -> str:
    """The new version, if going from one to the other is a step that cannot always be taken back."""
    package = ONE_WAY.get(after.name, "")
    old, new = versions_of(before).get(package, ""), versions_of(after).get(package, "")
    return new if old and series(new) > series(old) else ""


def etcd_has_moved(access: Mapping[str, Any], urls: Iterable[str], version: str) -> bool:
    """Whether a member says that the whole cluster has taken up this minor version."""
    return any(series(found) >= series(version) for found in _cluster_versions(Etcd.of(access), urls))


def _cluster_versions(etcd: Etcd, urls: Iterable[str]) -> Iterator[str]:
    layout = etcd.layout
    for url in urls:
        api = Api(url, layout.key("etcd-ca.crt"), layout.leaf("etcd-client.crt"), layout.leaf("etcd-client.key"))
        with contextlib.suppress(SlipwayError, ValueError, KeyError):
            yield json.loads(api.text("/version"))["etcdcluster"]
