"""The part of a survey that only a server has."""

from __future__ import annotations

import contextlib
import json
import os
import socket
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._host import helm_versions
from .._kube import nodes
from .._kube.access import admin_api
from .._kube.api import Api
from .._model.component import State
from .._pki import pem
from . import etcd_info, external_etcd


class UnreadableRecord(SlipwayError):
    """The API answered, so another server or another try would not help."""


def server(layout: Layout, record: Mapping[str, Any], states: Mapping[str, State]) -> dict[str, Any]:
    ca, access = pem.file_hash(layout.key("ca.crt")), record.get("access", {})
    working = ca and access and states.get("etcd", State()).healthy
    found: dict[str, Any] = {
        **etcd_info.current(layout, access, access["etcd_endpoints"] if working else ()),
        "ca": ca,
        "restore": files.read_json(layout.restore, {}),
        "helm": helm_versions.installed(),
    }
    if not found["ca"] or "access" not in record:
        return found
    leaves = os.listdir(layout.leaf("")) if os.path.isdir(layout.leaf("")) else []
    found["expiry"] = {
        **{name: pem.expiry(layout.leaf(name)) for name in leaves if name.endswith(".crt")},
        **{name: pem.expiry(layout.key(name)) for name in os.listdir(layout.keys) if name.endswith(".crt")},
    }
    if "members" in found:
        found["silent"] = [member["peer_url"] for member in found["members"] if not _listens(member["peer_url"])]
    if "datastore" in access:
        found["datastore"] = external_etcd.survey(access, ca, found["formed"])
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
    pins = nodes.pins(api)
    summaries = {
        node["metadata"]["name"]: {**nodes.summary(node), "pin": pins.get(node["metadata"]["name"], {})}
        for node in api.items("/api/v1/nodes")
    }
    return {**cluster_record(api), "nodes": summaries}


def cluster_record(api: Api) -> dict[str, Any]:
    data = (api.get(paths.CLUSTER_RECORD) or {}).get("data", {})
    with contextlib.suppress(ValueError):
        if int(data.get("format", paths.FORMAT)) > paths.FORMAT:
            raise UnreadableRecord(
                f"The cluster was recorded by a later Slipway (format {data['format']}). Update Slipway."
            )
        found = {"settings": json.loads(data.get("settings", "{}")), "servers": json.loads(data.get("members", "{}"))}
        if all(isinstance(value, dict) for value in found.values()):
            return found
    raise UnreadableRecord(
        f"The ConfigMap kube-system/{paths.CLUSTER_MAP} has been edited: its `format` must be a number, "
        "and `settings` and `members` JSON objects. Undo the edit."
    )
