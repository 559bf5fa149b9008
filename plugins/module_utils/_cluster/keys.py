"""The keys that all servers share: made by one, and handed on sealed."""

from __future__ import annotations

import json
import os
import shutil

from .._base import files, paths, wholeness
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._model import stored
from .._model.key_steps import ReceiveKeys, RequestKeys, ShareKeys
from .._model.own_state import AUTHORITIES, SHARED
from .._model.record import Bootstrap
from .._pki import key_files, sealing
from . import external_etcd, key_store
from .etcd_member import set_data_aside


def _one_time_file() -> str:
    return f"{paths.RUN}/one-time.key"


def request(spec: RequestKeys, check_mode: bool) -> Outcome:
    secret = files.read_bytes(_one_time_file()) or sealing.new_secret()
    files.write(_one_time_file(), secret)
    return Outcome(output={"public_key": sealing.public_of(secret).hex()})


def share(spec: ShareKeys, check_mode: bool) -> Outcome:
    """Make the keys if this run bootstraps the cluster, and seal them for each receiver."""
    layout, outcome = Layout(spec.data_dir), Outcome()
    if spec.create:
        if os.path.isdir(layout.keys):
            raise SlipwayError("Another run has just begun to bootstrap this cluster. Run again when it has ended.")
        if spec.claim and not spec.adopted:
            external_etcd.insist_on_empty(spec.claim)
        _store(layout, _generate(spec), spec.bootstrap)
        outcome.change("take kubeadm's keys" if spec.adopted else "create the cluster's keys")
    shared = key_store.read(layout)
    missing = [name for name in dict.fromkeys((*SHARED, *shared)) if not wholeness.key_file(layout.key(name))]
    if missing:
        raise SlipwayError(f"{layout.keys} lacks {', '.join(missing)}. Copy them from another server or a snapshot.")
    if spec.claim:
        external_etcd.claim(spec.claim, outcome, adopted=bool(spec.adopted))
    for host, public in spec.receivers.items():
        outcome.output[host] = sealing.seal(json.dumps(shared).encode(), bytes.fromhex(public))
    return outcome


def receive(spec: ReceiveKeys, check_mode: bool) -> Outcome:
    layout, outcome, bootstrap = Layout(spec.data_dir), Outcome(), spec.bootstrap
    if not os.path.isdir(layout.keys):
        _store(layout, _unsealed(spec.sealed), bootstrap)
        outcome.change("receive the cluster's keys")
    elif spec.sealed:
        contents = _unsealed(spec.sealed)
        if key_store.state_in(contents).serial > key_store.state(layout).serial:
            key_store.replace(layout, contents, outcome)
        else:
            _put_back(layout, contents, outcome)
    if bootstrap and (recorded := stored.read(Bootstrap, layout.bootstrap)) != bootstrap:
        if os.path.exists(layout.bootstrapped) or not recorded or recorded.token not in spec.abandoned:
            raise SlipwayError("Another run has bootstrapped this cluster in the meantime. Run again.")
        set_data_aside(layout, outcome)
        stored.write(layout.bootstrap, bootstrap)
        outcome.change("begin the unfinished bootstrap anew")
    files.remove(_one_time_file())
    return outcome


def _unsealed(sealed: str) -> dict[str, str]:
    secret = files.read_bytes(_one_time_file())
    if not secret or not sealed:
        raise SlipwayError("This server changed while the run was under way. Run again.")
    return dict(json.loads(sealing.unseal(sealed, secret)))


def _put_back(layout: Layout, contents: dict[str, str], outcome: Outcome) -> None:
    """Writes the keys that are lost, if those that remain prove that the sender has the same set."""
    lost = [name for name in contents if not wholeness.key_file(layout.key(name))]
    for name in contents:
        if name not in lost and (files.read_text(layout.key(name)) or "").split() != contents[name].split():
            raise SlipwayError(
                f"{layout.key(name)} is not the same as on the other servers, so no key was copied from them. "
                "Find out which is right, and copy it by hand."
            )
    for name in lost:
        path = layout.key(name)
        if not contents[name].startswith(files.read_text(path) or ""):
            outcome.change(f"set the damaged {name} aside in {files.set_aside(path)}")
        files.write(path, contents[name])
        outcome.change(f"copy {path} from another server")


def _generate(spec: ShareKeys) -> dict[str, str]:
    authorities = key_files.authorities(AUTHORITIES, spec.site_ca)
    made = {**authorities, **key_files.token_key(), **key_files.encryption(spec.encryption_provider)}
    kept = {name: "\n".join(files.read_text(path) or "" for path in found) for name, found in spec.adopted.items()}
    return {**made, **kept, **({key_files.ENCRYPTION: spec.encryption} if spec.encryption else {})}


def _store(layout: Layout, contents: dict[str, str], bootstrap: Bootstrap | None) -> None:
    staging = f"{layout.keys}.new"
    files.make_directory(os.path.dirname(layout.keys), 0o700)
    shutil.rmtree(staging, ignore_errors=True)
    files.make_directory(staging, 0o700)
    for name, text in contents.items():
        files.write(f"{staging}/{name}", text)
    if bootstrap:
        stored.write(f"{staging}/{os.path.basename(layout.bootstrap)}", bootstrap)
    files.replace(staging, layout.keys)
