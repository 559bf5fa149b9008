"""Moves a rotation on by one stage. The plan has seen to it that every server has reached the present one."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import replace

from .._backup import snapshots
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._model import key_state
from .._model.access_steps import AdvanceRotation, EndRotation
from .._model.backup_steps import SnapshotSettings, TakeSnapshot
from .._model.key_state import (
    ADMINS,
    CA,
    DROPPED,
    PREPARED,
    SECRETS,
    SERVICE_ACCOUNTS,
    TRUSTED,
    USED,
    KeyState,
    NodeKeys,
    Rotation,
)
from .._model.own_state import AUTHORITIES
from .._model.serialization import dump
from .._pki import key_files, pem
from . import key_dependents, key_store, reencryption

Files = dict[str, str]


def advance(spec: AdvanceRotation, check_mode: bool) -> Outcome:
    layout, outcome = spec.access.layout, Outcome()
    state, contents = key_store.state(layout), key_store.read(layout)
    if state.serial != spec.serial:
        raise SlipwayError("Another run has changed the cluster's keys in the meantime. Run again when it has ended.")
    if state.rotation:
        rotation = replace(state.rotation, stage=state.rotation.stage + 1)
        _clear_the_way(spec, rotation, contents, outcome)
    else:
        rotation, contents = _begun(spec, contents)
        _snapshot(spec.snapshot, outcome)
    key_store.replace(layout, moved_on(state, rotation, contents), outcome)
    outcome.change(f"rotate {rotation.kind}: {key_state.STAGES[rotation.stage]}")
    return outcome


def _snapshot(settings: SnapshotSettings | None, outcome: Outcome) -> None:
    if settings:
        outcome.changes += snapshots.take(TakeSnapshot(settings), False).changes


def _begun(spec: AdvanceRotation, contents: Files) -> tuple[Rotation, Files]:
    # Random, since a restore takes the count back, and what was revoked since then must not get its name again.
    identifier, new = secrets.token_hex(6), {}
    if spec.kind == CA:
        names = [name for name in AUTHORITIES if name != "etcd-ca" or not spec.access.datastore]
        new = {key_files.CHAIN: "", **key_files.authorities(names, spec.site_ca, f"-{identifier}")}
    elif spec.kind == SERVICE_ACCOUNTS:
        new = key_files.token_key()
    elif spec.kind == SECRETS:
        new = key_files.encryption(key_files.cipher_of(contents[key_files.ENCRYPTION])[0], identifier)
    both = {**{f"old-{name}": contents.get(name, "") for name in new}, **{f"new-{name}": new[name] for name in new}}
    return Rotation(spec.kind, identifier, PREPARED if spec.kind == CA else TRUSTED, sorted(new)), {**contents, **both}


def _side(prefix: str, rotation: Rotation, contents: Mapping[str, str]) -> Files:
    return {name: contents.get(f"{prefix}-{name}", "") for name in rotation.files}


def _clear_the_way(spec: AdvanceRotation, rotation: Rotation, contents: Files, outcome: Outcome) -> None:
    new = _side("new", rotation, contents)
    if (rotation.kind, rotation.stage) == (CA, USED):
        key_dependents.await_trust(spec, new["ca.crt"])
        key_dependents.restart_own_pods(spec, rotation, outcome)
    elif (rotation.kind, rotation.stage) == (ADMINS, DROPPED) and spec.adopted:
        key_dependents.insist_on_unused_admin_conf(spec, outcome)
    elif (rotation.kind, rotation.stage) == (SECRETS, DROPPED):
        reencryption.encrypt_anew(spec, new[key_files.ENCRYPTION], outcome)
    elif rotation.kind in (CA, SERVICE_ACCOUNTS) and rotation.stage == DROPPED:
        key_dependents.restart_own_pods(spec, rotation, outcome)
        key_dependents.insist_on_none(spec, rotation, outcome)


def moved_on(state: KeyState, rotation: Rotation, contents: Mapping[str, str]) -> Files:
    """All of pki at the stage of `rotation`."""
    old, new = (_side(prefix, rotation, contents) for prefix in ("old", "new"))
    after = {**contents, **key_files.at_stage(rotation.stage, old, new)}
    nodes = replace(state.nodes, marks={**state.nodes.marks, **_marks(rotation)})
    if rotation.kind == CA:
        nodes = _with_authorities(nodes, rotation.stage, old, new)
    admins, fresh = list(state.admins), f"{key_state.FIRST_ADMINS}:{rotation.id}"
    if rotation.kind == ADMINS:
        admins = {TRUSTED: [admins[0], fresh], USED: [fresh, admins[0]], DROPPED: [fresh]}[rotation.stage]
    rotated = {**state.rotated, **({rotation.kind: rotation.id} if rotation.stage == DROPPED else {})}
    after[key_store.STATE] = _text(KeyState(state.serial + 1, rotation, admins, rotated, nodes))
    return {name: text for name, text in after.items() if text}


def _marks(rotation: Rotation) -> dict[str, str]:
    """Each is changed at the stages after which a program that has read it must start again."""
    every = (TRUSTED, USED, DROPPED)
    by_kind: dict[str, dict[str, tuple[int, ...]]] = {
        ADMINS: {key_state.ADMINISTRATORS: every},
        SECRETS: {key_state.ENCRYPTION_KEYS: every},
        SERVICE_ACCOUNTS: {key_state.TOKEN_KEYS: every, key_state.TOKEN_SIGNER: (USED,)},
        CA: {key_state.TRUSTED_CAS: (TRUSTED, DROPPED), key_state.CERTIFICATES: every},
    }
    stages = by_kind[rotation.kind]
    return {name: f"{rotation.id}-{rotation.stage}" for name in stages if rotation.stage in stages[name]}


def _with_authorities(nodes: NodeKeys, stage: int, old: Files, new: Files) -> NodeKeys:
    old_id, new_id = (pem.key_id(side["ca.crt"].encode()) for side in (old, new))
    if stage == PREPARED:
        return nodes
    before = hashlib.sha256(key_files.at_stage(stage - 1, old, new)["ca.crt"].encode()).hexdigest()
    return replace(
        nodes,
        trusted=[new_id] if stage == DROPPED else [old_id, new_id],
        client_issuer=new_id if stage >= USED else "",
        serving_issuer=pem.key_id(new["kubelet-ca.crt"].encode()) if stage >= USED else "",
        earlier_cas=[*nodes.earlier_cas, before],
    )


def _text(state: KeyState) -> str:
    return json.dumps(dump(state), indent=2, sort_keys=True) + "\n"


def end(spec: EndRotation, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.data_dir), Outcome()
    state = key_store.state(layout)
    if state.rotation and state.rotation.stage == DROPPED:
        kept = {name: text for name, text in key_store.read(layout).items() if not name.startswith(("old-", "new-"))}
        ended = replace(state, serial=state.serial + 1, rotation=None)
        key_store.replace(layout, {**kept, key_store.STATE: _text(ended)}, outcome)
    _snapshot(spec.snapshot, outcome)
    return outcome
