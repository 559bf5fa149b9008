"""Which cluster each host belongs to.

A cluster is known by its ID, which outlasts its CAs. 0.2.0 stored none, so the ID of its clusters is the hash of the CA
that they began with.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._model.cluster import ClusterView
from .membership import with_brought_keys
from .model import Host, Request

# The ID's key among the settings that all nodes share.
KEY = "id"
_FORM = re.compile(r"[0-9a-f]{64}")


def in_settings(settings: Mapping[str, Any], ca: str) -> str:
    """The ID of a cluster or of a snapshot, given its settings and the hash of its CA."""
    return _valid(settings.get(KEY)) or ca


def _valid(stored: Any) -> str:
    return stored if isinstance(stored, str) and _FORM.fullmatch(stored) else ""


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest() if text else ""


def _evidence(host: Host) -> tuple[str, str]:
    """The ID that a host has stored and the hash of its CA. Either may be empty."""
    survey, ca = host.survey, with_brought_keys(host).ca
    # The ID is stored before the host joins, so it counts only beside something that the cluster gave the host.
    if ca or survey.wal or survey.bootstrapped or survey.identity_expiry:
        return _valid(host.record.cluster_id), ca
    return _valid(survey.discovery.cluster.settings.get(KEY)), _hash(survey.discovery.ca)


def of_hosts(hosts: Sequence[Host]) -> dict[str, str]:
    """The cluster's ID by host name. It is empty for a host that is fresh or could not be read.

    An agent that is about to join by token counts for the cluster that it has found. Hosts with the same CA are of one
    cluster, even if some have not stored its ID.
    """
    evidence = {host.name: _evidence(host) for host in hosts}
    stored_with: dict[str, Counter[str]] = defaultdict(Counter)
    for stored, ca in evidence.values():
        if stored and ca:
            stored_with[ca][stored] += 1
    by_ca = {ca: max(sorted(counts), key=counts.__getitem__) for ca, counts in stored_with.items()}
    return {name: by_ca.get(ca) or stored or ca for name, (stored, ca) in evidence.items()}


def clusters(hosts: Sequence[Host]) -> dict[str, list[Host]]:
    """The hosts of each cluster, by its ID."""
    ids, found = of_hosts(hosts), defaultdict(list)
    for host in hosts:
        if ids[host.name]:
            found[ids[host.name]].append(host)
    return dict(found)


def of_run(request: Request, view: ClusterView) -> str:
    """The ID of the cluster that site.yml works on. A cluster that has no keys yet gets a new one."""
    if stored := _valid(view.settings.get(KEY)):
        return stored
    ids = of_hosts(request.hosts)
    known = (ids[host.name] for host in request.hosts if host.is_server)
    discovered = (_hash(host.survey.discovery.ca) for host in request.hosts)
    return next(filter(None, (*known, *discovered)), "") or _hash(request.entropy)


def without_other_clusters(request: Request) -> Request:
    """Leaves out the hosts of every cluster that has no host inside the limit."""
    ids = of_hosts(request.hosts)
    kept = {"", *(ids[host.name] for host in request.hosts if host.selected and host.record)}
    return replace(request, hosts=tuple(host for host in request.hosts if host.selected or ids[host.name] in kept))
