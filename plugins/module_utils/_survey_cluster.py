"""The part of a survey that only a server has."""

from __future__ import annotations

import contextlib
import json
import os
import socket
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from . import _etcd_info, _files, _helm_versions, _layout, _nodes, _outside_etcd, _pem
from ._access import admin_api
from ._api import Api
from ._component import State
from ._errors import SlipwayError
from ._layout import Layout


class UnreadableRecord(SlipwayError):
    """The API answered, so another server or another try would not help."""


def server(layout: Layout, record: Mapping[str, Any], states: Mapping[str, State]) -> dict[str, Any]:
    ca, access = _pem.file_hash(layout.key("ca.crt")), record.get("access", {})
    working = ca and access and states.get("etcd", State()).healthy
    found: dict[str, Any] = {
        **_etcd_info.current(layout, access, access["etcd_endpoints"] if working else ()),
        "ca": ca,
        "restore": _files.read_json(layout.restore, {}),
        "helm": _helm_versions.installed(),
    }
    if not found["ca"] or "access" not in record:
        return found
    leaves = os.listdir(layout.leaf("")) if os.path.isdir(layout.leaf("")) else []
    found["expiry"] = {
        **{name: _pem.expiry(layout.leaf(name)) for name in leaves if name.endswith(".crt")},
        **{name: _pem.expiry(layout.key(name)) for name in os.listdir(layout.keys) if name.endswith(".crt")},
    }
    if "members" in found:
        found["silent"] = [member["peer_url"] for member in found["members"] if not _listens(member["peer_url"])]
    if "datastore" in access:
        found["datastore"] = _outside_etcd.survey(access, ca, found["formed"])
    if states.get("kube-apiserver", State()).healthy:
        try:
            found["cluster"] = view(admin_api(record["access"]))
        except UnreadableRecord as error:
            # Not the survey's failure, as a restore or a reset may be the way out.
            found["unreadable_record"] = str(error)
        except SlipwayError:
            pass
    return found


def _listens(url: str) -> bool:
    parts = urlsplit(url)
    try:
        socket.create_connection((parts.hostname, parts.port or 443), timeout=1).close()
    except OSError:
        return False
    return True


def view(api: Api) -> dict[str, Any]:
    pins = _nodes.pins(api)
    nodes = {
        node["metadata"]["name"]: {**_nodes.summary(node), "pin": pins.get(node["metadata"]["name"], {})}
        for node in api.items("/api/v1/nodes")
    }
    return {**cluster_record(api), "nodes": nodes}


def cluster_record(api: Api) -> dict[str, Any]:
    data = (api.get(_layout.CLUSTER_RECORD) or {}).get("data", {})
    with contextlib.suppress(ValueError):
        if int(data.get("format", _layout.FORMAT)) > _layout.FORMAT:
            raise UnreadableRecord(
                f"The cluster was recorded by a later Slipway (format {data['format']}). Update Slipway."
            )
        found = {"settings": json.loads(data.get("settings", "{}")), "servers": json.loads(data.get("members", "{}"))}
        if all(isinstance(value, dict) for value in found.values()):
            return found
    raise UnreadableRecord(
        f"The ConfigMap kube-system/{_layout.CLUSTER_MAP} has been edited: its `format` must be a number, "
        "and `settings` and `members` JSON objects. Undo the edit."
    )
