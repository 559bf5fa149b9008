"""The version at which an etcd cluster as a whole works."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Iterator

from .._base.errors import SlipwayError
from .._base.version_numbers import series
from .._etcd.client import Etcd
from .._kube.api import Api
from .._model.access import Access


def has_moved(access: Access, urls: Iterable[str], version: str) -> bool:
    """Whether a member says that the whole cluster has taken up this minor version."""
    return any(series(found) >= series(version) for found in _cluster_versions(Etcd.of(access), urls))


def _cluster_versions(etcd: Etcd, urls: Iterable[str]) -> Iterator[str]:
    layout = etcd.layout
    for url in urls:
        api = Api(url, layout.key("etcd-ca.crt"), layout.leaf("etcd-client.crt"), layout.leaf("etcd-client.key"))
        with contextlib.suppress(SlipwayError, ValueError, KeyError):
            yield json.loads(api.text("/version"))["etcdcluster"]
