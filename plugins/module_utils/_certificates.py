"""A server's own certificates. They keep their keys and are replaced by a rename, so renewal needs no restart."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping
from typing import Any

from . import _files, _kubeconfig, _pem, _stamps, _x509
from ._layout import Layout
from ._outcome import Outcome

RENEW_BEFORE = 90 * 24 * 3600
STAMP = "certificates"


def sign(layout: Layout, public: str, leaf: Mapping[str, Any]) -> str:
    ca, ca_key = (_files.read_text(layout.key(f"{leaf['ca']}.{part}")) or "" for part in ("crt", "key"))
    return _x509.issue(ca, ca_key, public, leaf["name"], leaf["groups"], leaf["usages"], leaf["hosts"])


def ensure(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["data_dir"]), Outcome()
    for name, leaf in spec["leaves"].items():
        if _ensure_leaf(layout, name, leaf):
            outcome.change(f"issue the certificate {name}")
    written = _stamps.recorded(layout, f"{STAMP}-personal")
    text = _admin_kubeconfig(layout, spec)
    shared, personal = spec["kubeconfig"], spec["personal_kubeconfigs"]
    wanted = {shared["path"], *(entry["path"] for entry in personal)}
    for path, fingerprint in {**_stamps.recorded(layout, STAMP), **written}.items():
        dropped = path not in wanted and not path.startswith(layout.leaf(""))
        if dropped and _stamps.fingerprint(path) == fingerprint and _files.remove(path):
            outcome.change(f"remove {path}")
    if _files.write(shared["path"], text, shared["mode"], (0, shared["gid"])):
        outcome.change(shared["path"])
    ours = [entry["path"] for entry in personal if _write_personal(entry, text, written, outcome)]
    _stamps.leave(layout, f"{STAMP}-personal", None, ours)
    paths = [layout.leaf(f"{name}.{part}") for name in spec["leaves"] for part in ("crt", "key")]
    _stamps.leave(
        layout,
        STAMP,
        spec,
        [*paths, shared["path"]],
        present=[entry["path"] for entry in personal if os.path.exists(entry["path"])],
        until=min(_pem.expiry(path) for path in paths if path.endswith(".crt")) - RENEW_BEFORE,
    )
    return outcome


def _ensure_leaf(layout: Layout, name: str, leaf: Mapping[str, Any]) -> bool:
    key_path, path = layout.leaf(f"{name}.key"), layout.leaf(f"{name}.crt")
    key = _files.read_text(key_path) or ""
    try:
        public = _x509.public_key(key)
    except ValueError:
        key = _x509.new_key()
        public = _x509.public_key(key)
    changed = _files.write(key_path, key)
    wanted = {"name": leaf["name"], "groups": sorted(leaf["groups"]), "hosts": sorted(leaf["hosts"]), "public": public}
    certificate = _files.read_text(path) or ""
    current = (
        _pem.expiry(path) - RENEW_BEFORE > time.time()
        and _x509.describe(certificate) == wanted
        and _x509.signed_by(certificate, _files.read_text(layout.key(f"{leaf['ca']}.crt")) or "")
    )
    return _files.write(path, certificate if current else sign(layout, public, leaf)) or changed


def _admin_kubeconfig(layout: Layout, spec: Mapping[str, Any]) -> str:
    ca, certificate, key = (
        _files.read_text(path) or ""
        for path in (layout.key("ca.crt"), layout.leaf("admin.crt"), layout.leaf("admin.key"))
    )
    return json.dumps(_kubeconfig.embedded(spec["context"], spec["url"], ca, certificate, key), indent=2) + "\n"


def _write_personal(entry: Mapping[str, Any], text: str, written: Mapping[str, str], outcome: Outcome) -> bool:
    """A user's own ~/.kube/config is written only while it is absent or still as Slipway left it."""
    path, owner = entry["path"], (entry["uid"], entry["gid"])
    directory = os.path.dirname(path)
    if os.path.islink(path) or os.path.islink(directory) or not os.path.isdir(os.path.dirname(directory)):
        return False
    if os.path.exists(path) and _files.read_text(path) != text and written.get(path) != _stamps.fingerprint(path):
        return False
    if not os.path.exists(path):
        _files.make_directory(directory, 0o700)
        os.chown(directory, *owner, follow_symlinks=False)
    if _files.write(path, text, 0o600, owner):
        outcome.change(path)
    return True


def sign_administrator(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """Sign a key that never leaves the controller."""
    layout = Layout(spec["data_dir"])
    certificate = sign(layout, spec["public_key"], spec["leaf"])
    return Outcome(output={"certificate": certificate, "ca": _files.read_text(layout.key("ca.crt"))})
