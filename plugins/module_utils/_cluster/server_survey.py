"""The part of a survey that only a server has."""

from __future__ import annotations

import os
import socket
from dataclasses import replace
from urllib.parse import urlsplit

from .._base import files
from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._components.health_checks import has_wal
from .._host import helm_versions
from .._kube import nodes, volumes
from .._kube.access import admin_api
from .._kube.api import Api
from .._model import stored
from .._model.cluster import ClusterView
from .._model.key_state import KeyState
from .._model.packaged import KEY
from .._model.record import Bootstrap, RestoreMarker
from .._model.survey import Survey
from .._pki import pem
from . import etcd_info, etcd_space, external_etcd, snapshot_timer, users
from .record import UnreadableRecord, cluster_record


def extended(survey: Survey, layout: Layout) -> Survey:
    ca, access = pem.file_hash(layout.key("ca.crt")), survey.record.access
    survey = replace(
        survey,
        ca=ca,
        ca_key_id=pem.key_id(files.read_bytes(layout.key("ca.crt")) or b""),
        keys=stored.read_whole(KeyState, layout.key_state) or KeyState(),
        bootstrap=stored.read_whole(Bootstrap, layout.bootstrap),
        bootstrapped=os.path.exists(layout.bootstrapped),
        wal=has_wal(layout.wal),
        member_id=etcd_info.member_id(layout),
        restore=stored.read_whole(RestoreMarker, layout.restore),
        helm=helm_versions.installed(),
        snapshot_timer=snapshot_timer.read(layout),
    )
    if not (os.path.isdir(layout.keys) and access):
        return survey
    first_ca = survey.keys.first_ca(ca)
    healthy = {name for name, state in survey.components.items() if state.healthy}
    members = etcd_info.members_at(access, access.etcd_endpoints) if "etcd" in healthy else []
    survey = replace(
        survey,
        expiry=_expiry(layout),
        members=members,
        silent=[member.peer_url for member in members if not _listens(member.peer_url)],
        full_etcd=etcd_space.survey(access) if members and not access.datastore else None,
        datastore=external_etcd.survey(access, first_ca, survey.bootstrapped) if access.datastore else None,
    )
    try:
        return replace(survey, cluster=view(admin_api(access))) if "kube-apiserver" in healthy else survey
    except UnreadableRecord as error:
        # The survey still succeeds, as a restore or a reset may be the way out.
        return replace(survey, unreadable_record=str(error))
    except SlipwayError:
        return survey


def _expiry(layout: Layout) -> dict[str, float]:
    leaves = os.listdir(layout.leaf("")) if os.path.isdir(layout.leaf("")) else []
    return {
        **{name: pem.expiry(layout.leaf(name)) for name in leaves if name.endswith(".crt")},
        **{name: pem.expiry(layout.key(name)) for name in os.listdir(layout.keys) if name.endswith(".crt")},
    }


def _listens(url: str) -> bool:
    parts = urlsplit(url)
    try:
        socket.create_connection((parts.hostname, parts.port or 443), timeout=1).close()
    except OSError:
        return False
    return True


def view(api: Api) -> ClusterView:
    hosts = {name: pin.get("host", "") for name, pin in nodes.pins(api).items()}
    named = {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}
    summaries = {name: replace(nodes.summary(node), host=hosts.get(name, "")) for name, node in named.items()}
    record = cluster_record(api)
    local = volumes.listed(api) if KEY in record.settings else []
    return replace(record, nodes=summaries, volumes=local, users=users.recorded(api))
