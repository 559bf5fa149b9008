"""This host's etcd as it is now. Disk comes first: without quorum, etcd answers nothing."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from . import _files, _layout
from ._api import url_for
from ._errors import SlipwayError
from ._etcd import Etcd
from ._health import has_wal
from ._layout import Layout

DEFAULT_DATA_DIR = "/var/lib/slipway"


def current(layout: Layout, access: Mapping[str, Any], ask: Sequence[str]) -> dict[str, Any]:
    """`members` is there only if one of the client URLs in `ask` gave it."""
    found: dict[str, Any] = {
        "founding": _files.read_json(layout.founding),
        "formed": os.path.exists(layout.formed),
        "wal": has_wal(layout.wal),
        "member_id": _files.read_json(layout.member, {}).get("id", ""),
    }
    for url in ask:
        with contextlib.suppress(SlipwayError):
            return {**found, "members": [asdict(member) for member in Etcd.of(access).at(url).members()]}
    return found


def info(data_dir: str | None) -> dict[str, Any]:
    """What the module etcd_info returns."""
    try:
        layout = Layout(data_dir or (_files.read_text(_layout.POINTER) or "").strip() or DEFAULT_DATA_DIR)
        access = _files.read_json(layout.record, {}).get("access", {})
        found = current(layout, access, _client_urls(layout, access))
        config = _files.read_text(f"{layout.etcd}/config") or ""
    except OSError as error:
        raise SlipwayError(f"{error.filename} cannot be read: {error.strerror}. Use `become`.") from None
    outside, members = "datastore" in access, found.get("members", [])
    own = {} if outside else access
    listed = ",".join(sorted(f"{each['name'] or each['id']}={each['peer_url']}" for each in members))
    return {
        "kind": "outside" if outside else "local" if access or config else "none",
        "name": setting(config, "name") or own.get("node_name", ""),
        "peer_url": setting(config, "initial-advertise-peer-urls") or own.get("peer_url", ""),
        "state": "existing" if found["formed"] else setting(config, "initial-cluster-state"),
        "initial_cluster": listed or setting(config, "initial-cluster"),
        "member_id": found["member_id"],
        "has_data": found["wal"],
        "endpoints": access.get("etcd_endpoints", []),
        "live": "members" in found,
        "members": members,
    }


def setting(config: str, key: str) -> str:
    """A text at the top level of the file that `_etcd_config.render` writes."""
    line = re.search(rf'^{re.escape(key)}: *(?:"(.*)"|(.*?)) *\r?$', config, re.MULTILINE)
    if line is None or line[1] is None:
        return line[2] if line else ""
    return re.sub(r"\\(?:U(00(?:0[0-9a-f]|10)[0-9a-f]{4})|(.))", lambda hit: hit[2] or chr(int(hit[1], 16)), line[1])


def _client_urls(layout: Layout, access: Mapping[str, Any]) -> list[str]:
    """Its own, and then the other servers', which still know the members while this one is down."""
    if not access or "datastore" in access:
        return access.get("etcd_endpoints", [])
    servers = _files.read_json(layout.known_servers, [])
    others = [url_for(server.rpartition(":")[0], _layout.ETCD_CLIENT_PORT) for server in servers]
    return list(dict.fromkeys([*access["etcd_endpoints"], *others]))
