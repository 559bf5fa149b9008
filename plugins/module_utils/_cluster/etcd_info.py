"""This host's etcd as it is now. Disk comes first: without quorum, etcd answers nothing."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._base.urls import url_for
from .._components.health_checks import has_wal
from .._etcd.client import Etcd
from .._kube.access import admin_api
from .._model import stored
from .._model.access import Access
from .._model.cluster import Member
from .._model.record import NodeRecord
from .._model.serialization import dump

DEFAULT_DATA_DIR = "/var/lib/slipway"


def member_id(layout: Layout) -> str:
    return str(files.read_whole_json(layout.member, {}).get("id", ""))


def members_at(access: Access, urls: Iterable[str]) -> list[Member]:
    """From the first of these client URLs that answers. Empty if none does."""
    for url in urls:
        with contextlib.suppress(SlipwayError):
            return Etcd.of(access).at(url).members()
    return []


def info(data_dir: str | None) -> dict[str, Any]:
    """What the module etcd_info returns."""
    try:
        layout = Layout(data_dir or (files.read_text(paths.POINTER) or "").strip() or DEFAULT_DATA_DIR)
        access = (stored.read(NodeRecord, layout.record) or NodeRecord()).access
        members = members_at(access, _client_urls(layout, access))
        identifier, has_data = member_id(layout), has_wal(layout.wal)
        config = files.read_text(f"{layout.etcd}/config") or ""
    except OSError as error:
        raise SlipwayError(f"{error.filename} cannot be read: {error.strerror}. Use `become`.") from None
    own = Access() if access.datastore else access
    listed = ",".join(sorted(f"{each.name or each.id}={each.peer_url}" for each in members))
    return {
        "kind": "outside" if access.datastore else "local" if access or config else "none",
        "name": setting(config, "name") or own.node_name,
        "peer_url": setting(config, "initial-advertise-peer-urls") or own.peer_url,
        "state": "existing" if os.path.exists(layout.bootstrapped) else setting(config, "initial-cluster-state"),
        "initial_cluster": listed or setting(config, "initial-cluster"),
        "member_id": identifier,
        "has_data": has_data,
        "endpoints": access.etcd_endpoints,
        "live": bool(members),
        "members": dump(members),
    }


def setting(config: str, key: str) -> str:
    """A top-level string in the file that `config_file.render` writes."""
    line = re.search(rf'^{re.escape(key)}: *(?:"(.*)"|(.*?)) *\r?$', config, re.MULTILINE)
    if line is None or line[1] is None:
        return line[2] if line else ""
    return re.sub(r"\\(?:U(00(?:0[0-9a-f]|10)[0-9a-f]{4})|(.))", lambda hit: hit[2] or chr(int(hit[1], 16)), line[1])


def _client_urls(layout: Layout, access: Access) -> Iterator[str]:
    """Its own, and then the other servers', which still know the members while this one is down."""
    own = access.etcd_endpoints
    yield from own
    if access and not access.datastore:
        servers = files.read_whole_json(layout.known_servers, [])
        addresses = _node_ips(access, servers) or [server.rpartition(":")[0] for server in servers]
        urls = (url_for(address, paths.ETCD_CLIENT_PORT) for address in addresses)
        yield from (url for url in urls if url not in own)


def _node_ips(access: Access, servers: Sequence[str]) -> list[str]:
    """etcd listens on a server's IPv4 node-ip. The host knows only the addresses that the API servers advertise."""
    path = f"/api/v1/nodes?labelSelector={paths.CONTROL_PLANE_LABEL}"
    for server in servers:
        with contextlib.suppress(SlipwayError):
            nodes = admin_api(replace(access, api_url=f"https://{server}")).items(path)
            listed = [entry for node in nodes for entry in node.get("status", {}).get("addresses", ())]
            return [each["address"] for each in listed if each["type"] == "InternalIP" and ":" not in each["address"]]
    return []
