"""Whose data an external etcd holds.

A cluster claims an empty etcd with the hash of its CA, before any API server starts. Every server then checks that
claim, so no server brings other keys to the data, and no change of address leads a cluster to other data.
"""

from __future__ import annotations

import base64
import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Callable, Optional

from .._base import files, systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._components import health_checks, installed
from .._etcd import external_client
from .._etcd.client import Etcd
from .._model import stored
from .._model.access import Access, Datastore
from .._model.checks import DatastoreAnswers
from .._model.key_state import KeyState
from .._model.survey import DatastoreHealth
from .._pki import pem

if TYPE_CHECKING:
    # Every survey imports this module, and would pay for defining them.
    from .._model.etcd_steps import AttachExternalEtcd, CheckExternalEtcd

CLAIM = "/slipway/cluster"
KUBERNETES = "/registry/"
UNCLAIMED = "data of an API server that Slipway did not set up"
_ANY_OBJECT = {"key": KUBERNETES, "range_end": "/registry0", "limit": 1, "keys_only": True}

Keys = Callable[[], Optional[Sequence[Mapping[str, str]]]]


def _holder(claims: Keys, objects: Keys) -> str | None:
    """A CA's hash, UNCLAIMED, or empty for nobody. None if etcd would not say."""
    claimed = claims()
    if claimed:
        return base64.b64decode(claimed[0].get("value", "")).decode("utf-8", "replace") or UNCLAIMED
    found = None if claimed is None else objects()
    return None if found is None else UNCLAIMED * bool(found)


def holder(etcd: Etcd) -> str:
    found = _holder(
        lambda: etcd.ask("get", CLAIM).get("kvs", []),
        lambda: etcd.ask("get", KUBERNETES, "--prefix", "--limit=1", "--keys-only").get("kvs", []),
    )
    return found or ""


def _holder_at(access: Access, url: str) -> str | None:
    if os.access(access.etcdctl, os.X_OK):
        try:
            return holder(Etcd.of(access).at(url))
        except SlipwayError as error:
            raise SlipwayError(
                f"{url} is up, but {error}. The servers must be allowed to read and write {KUBERNETES} and /slipway/."
            ) from None
    return _holder(
        lambda: external_client.read(access.datastore, url, {"key": CLAIM}),
        lambda: external_client.read(access.datastore, url, _ANY_OBJECT),
    )


def insist(found: str, ca: str, *, may_be_empty: bool, place: str = "The external etcd") -> None:
    if found == ca and found:
        return
    if found == UNCLAIMED:
        raise SlipwayError(f"{place} already holds {UNCLAIMED}. Give this cluster an etcd of its own.")
    if found:
        raise SlipwayError(
            f"{place} already holds a cluster whose keys no listed server has (CA {found[:12]}). List its servers, put "
            "its keys back on one, or give this cluster an etcd of its own: see docs/guides/external-etcd.md."
        )
    if not may_be_empty:
        raise SlipwayError(
            f"{place} does not hold this cluster's data. Correct the address, or restore that etcd from your backup. "
            "To start again from nothing, run reset."
        )


def _cluster_id(access: Access, url: str) -> str:
    """etcd's own name for its set of members. Empty if it would not say."""
    if os.access(access.etcdctl, os.X_OK):
        return str(Etcd.of(access).at(url).ask("get", CLAIM)["header"]["cluster_id"])
    return external_client.cluster_id(access.datastore, url, CLAIM)


def _insist_on_one(access: Access, ca: str, answering: Sequence[str], others: Sequence[Datastore]) -> None:
    """A restored copy has the claim too, and API servers on both would split the cluster."""
    found: dict[str, str] = {}
    for datastore in others:
        there = replace(access, datastore=datastore)
        # An etcd that is left behind may be gone, and its TLS files with it.
        with contextlib.suppress(SlipwayError):
            silent = external_client.silent(datastore)
            for url in datastore.endpoints:
                if url not in (*silent, *answering, *found) and _holder_at(there, url) == ca:
                    found[url] = _cluster_id(there, url)
    if found or len(answering) > 1:
        found.update({url: _cluster_id(access, url) for url in answering})
    places = {identity: url for url, identity in found.items() if identity}
    if len(places) > 1:
        raise SlipwayError(
            f"{' and '.join(sorted(places.values()))} belong to different etcd clusters, and using both would split "
            "this cluster. Give every server the members of one etcd. To move to a restored copy, stop the old etcd "
            "first."
        )


def examine(
    access: Access,
    ca: str,
    *,
    may_be_empty: bool,
    known: Sequence[str],
    others: Sequence[Datastore] = (),
) -> dict[str, str]:
    """Raises if the cluster cannot use this etcd. Returns those of the `known` endpoints that are down.

    `others` are datastores with the further endpoints that any server uses, or is about to.
    """
    datastore = access.datastore
    silent = external_client.silent(datastore)
    answering = [url for url in datastore.endpoints if url not in silent]
    if not answering or silent.keys() - set(known):
        raise SlipwayError(
            f"etcd cannot be used from this server. {external_client.described(silent)}. Check that it runs, and the "
            "addresses, the TLS files and any firewall."
        )
    for url in answering:
        found = _holder_at(access, url)
        if found is not None:
            insist(found, ca, may_be_empty=may_be_empty, place=f"The etcd at {url}")
    _insist_on_one(access, ca, answering, others)
    return silent


def survey(access: Access, ca: str, bootstrapped: bool) -> DatastoreHealth:
    try:
        silent = examine(access, ca, may_be_empty=not bootstrapped, known=access.datastore.endpoints)
    except SlipwayError as error:
        return DatastoreHealth(problem=str(error))
    return DatastoreHealth(silent=silent)


def check(spec: CheckExternalEtcd, check_mode: bool) -> Outcome:
    outcome = Outcome()
    silent = examine(spec.access, spec.ca, may_be_empty=spec.may_be_empty, known=spec.known, others=spec.others)
    if silent:
        name = spec.access.node_name
        outcome.notices.append(f"{name} cannot use part of the external etcd. {external_client.described(silent)}.")
    return outcome


def insist_on_empty(access: Access) -> None:
    insist(holder(Etcd.of(access)), "", may_be_empty=True)


def claim(access: Access, outcome: Outcome, *, adopted: bool = False) -> None:
    etcd, ca = Etcd.of(access), _own_ca(access)
    request = f'create("{CLAIM}") = "0"\n\nput {CLAIM} {ca}\n\n\n'
    if holder(etcd) == UNCLAIMED * adopted and etcd.ask("txn", stdin=request).get("succeeded"):
        outcome.change("claim the external etcd for this cluster")
    insist(holder(etcd), ca, may_be_empty=False)


def attach(spec: AttachExternalEtcd, check_mode: bool) -> Outcome:
    """Lets this server's API server start, once it has been seen to reach the cluster's data."""
    access, outcome = spec.access, Outcome()
    layout = access.layout
    insist(holder(Etcd.of(access)), _own_ca(access), may_be_empty=False)
    if files.write(layout.bootstrapped, "This server belongs to a cluster whose data is in an external etcd.\n"):
        outcome.change("record that the cluster has been bootstrapped")
    running = installed.manifest(layout, "kube-apiserver")
    # The rolling restart needs a working API, so it cannot mend an API server that has lost its etcd. Stop that one
    # now, so that it starts with the new address or CA.
    outdated = running and (spec.stranded or DatastoreAnswers(access.datastore) not in running.start_conditions)
    if running and outdated and health_checks.problem(running.health):
        systemd.stop(running.unit)
        outcome.change(f"stop {running.unit}, which has lost its etcd")
    return outcome


def _own_ca(access: Access) -> str:
    state = stored.read_whole(KeyState, access.layout.key_state) or KeyState()
    return state.first_ca(pem.file_hash(access.layout.key("ca.crt")))
