"""A server's own certificates. A renewal keeps the key and is one rename, so it needs no restart."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping

from .._base import files, paths, stamps, wholeness
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.waiting import wait_for
from .._kube import kubeconfig
from .._model import stored
from .._model.key_state import DROPPED, USED, KeyState
from .._model.key_steps import IssueCertificates, Leaf, PersonalKubeconfig, SignAdministrator
from .._model.own_state import SHARED
from .._pki import lifetime, pem, x509

# What the last run asked for. Renewals between runs follow it.
RECORD = "wanted.json"
LOCK_LIMIT = 60
API_SERVER = "kube-apiserver"
# Pods and agents check these, so in a rotation they change only when all of those trust the new CA.
CHANGED_LAST = (API_SERVER, "kubelet-client")
# Once a server has it, its kubeconfigs hold this certificate instead of `admin`.
ADMINISTRATOR = "administrator"


@contextlib.contextmanager
def lock() -> Iterator[None]:
    """Not the host's lock, which a step can hold for longer than a certificate lasts."""
    files.make_directory(paths.RUN)
    descriptor = os.open(f"{paths.RUN}/certificates.lock", os.O_RDWR | os.O_CREAT, 0o600)

    def take() -> str:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return "another renewal is under way"
        return ""

    try:
        wait_for("this server's certificates", take, LOCK_LIMIT)
        yield
    finally:
        os.close(descriptor)


def _signer(layout: Layout, ca: str, from_stage: int = USED) -> str:
    return layout.key((stored.read_whole(KeyState, layout.key_state) or KeyState()).signer(ca, from_stage))


def sign(layout: Layout, public: str, leaf: Leaf, signer: str = "") -> str:
    signer = signer or _signer(layout, leaf.ca)
    path = f"{signer}.crt"
    ca, ca_key = (files.read_text(f"{signer}.{part}") or "" for part in ("crt", "key"))
    if 0 < pem.expiry(path) < time.time():
        raise SlipwayError(f"The CA {path} has expired. Check this host's clock.")
    claims = leaf.name, leaf.groups, leaf.usages, leaf.hosts
    try:
        return x509.issue(ca, ca_key, public, *claims, leaf.lifetime)
    except ValueError as error:
        remedy = "If it or its key is damaged, copy them from another server or a snapshot."
        raise SlipwayError(f"The CA {path} cannot sign {leaf.name}. {remedy} ({error})") from None


def recorded(layout: Layout) -> IssueCertificates:
    spec = stored.read(IssueCertificates, layout.leaf(RECORD))
    if not spec:
        raise SlipwayError(f"{layout.leaf(RECORD)} does not exist yet. Run site.yml, which writes it.")
    return spec


def any_due(layout: Layout, spec: IssueCertificates, part: float) -> bool:
    return any(_is_due(layout, name, leaf, part) for name, leaf in spec.leaves.items())


def _is_due(layout: Layout, name: str, leaf: Leaf, part: float) -> bool:
    return lifetime.is_due(_end(layout, name), leaf.lifetime, part, time.time())


def _end(layout: Layout, name: str) -> int:
    return pem.expiry(layout.leaf(f"{name}.crt"))


def ensure(spec: IssueCertificates, check_mode: bool) -> Outcome:
    with lock():
        tightened = _tighten(Layout(spec.data_dir))
        outcome = converge(spec, lifetime.BY_RUN)
    for path in tightened:
        outcome.change(f"make {path} private")
    return outcome


def _tighten(layout: Layout) -> list[str]:
    """Keys that were copied in by hand may have the wrong owner or modes."""
    modes = {os.path.dirname(layout.keys): 0o700, layout.keys: 0o700, **dict.fromkeys(map(layout.key, SHARED), 0o600)}
    present, user = filter(os.path.exists, modes), os.geteuid()
    loose = [path for path in present if (files.mode_of(path), files.owner_of(path)[0]) != (modes[path], user)]
    for path in loose:
        os.chown(path, user, os.getegid())
        os.chmod(path, modes[path])
    return loose


def converge(spec: IssueCertificates, part: float) -> Outcome:
    """Renews what has no more than this part of its lifetime left. The caller holds the lock."""
    layout, outcome = Layout(spec.data_dir), Outcome()
    for name in files.read_whole_json(layout.leaf(RECORD), {}).get("leaves", {}).keys() - spec.leaves.keys():
        for kind in ("crt", "key"):
            files.remove(layout.leaf(f"{name}.{kind}"))
        outcome.change(f"remove the certificate {name}")
    if stored.write(layout.leaf(RECORD), spec):
        outcome.change(layout.leaf(RECORD))
    for name, leaf in spec.leaves.items():
        if _ensure_leaf(layout, name, leaf, part):
            outcome.change(f"issue the certificate {name}")
    of_personal = f"{spec.stamp}-personal"
    written = stamps.recorded(layout, of_personal)
    text = _admin_kubeconfig(layout, spec)
    shared, personal = spec.kubeconfig, spec.personal_kubeconfigs
    wanted = {shared.path, *(entry.path for entry in personal)}
    for path, fingerprint in {**stamps.recorded(layout, spec.stamp), **written}.items():
        dropped = path not in wanted and not path.startswith(layout.leaf(""))
        if dropped and stamps.fingerprint(path) == fingerprint and files.remove(path):
            outcome.change(f"remove {path}")
    if files.write(shared.path, text, shared.mode, (0, shared.gid)):
        outcome.change(shared.path)
    ours = [entry.path for entry in personal if _write_personal(entry, text, written, outcome)]
    stamps.leave(layout, of_personal, None, ours)
    paths = [layout.leaf(f"{name}.{kind}") for name in spec.leaves for kind in ("crt", "key")]
    stamps.leave(
        layout,
        spec.stamp,
        spec.stamped(),
        [*paths, layout.leaf(RECORD), shared.path],
        present=[*(each.path for each in personal if os.path.exists(each.path)), stamps.path_of(layout, of_personal)],
        until=min(_end(layout, name) - leaf.lifetime * lifetime.BY_RUN for name, leaf in spec.leaves.items()),
    )
    return outcome


def _ensure_leaf(layout: Layout, name: str, leaf: Leaf, part: float) -> bool:
    key_path, path = layout.leaf(f"{name}.key"), layout.leaf(f"{name}.crt")
    signer = _signer(layout, leaf.ca, DROPPED if name in CHANGED_LAST else USED)
    key, certificate = files.read_text(key_path) or "", files.read_text(path) or ""
    claims = x509.describe(certificate) if wholeness.pem_file(path) else {}
    # Whoever has the key of a certificate that is being retired must not have that of the next.
    retired = claims and not (
        claims["groups"] == sorted(leaf.groups) and x509.signed_by(certificate, files.read_text(f"{signer}.crt") or "")
    )
    try:
        public = x509.public_key("" if retired else key)
    except ValueError:
        key = x509.new_key()
        public = x509.public_key(key)
    wanted = {"name": leaf.name, "groups": sorted(leaf.groups), "hosts": sorted(leaf.hosts), "public": public}
    if claims != wanted or _is_due(layout, name, leaf, part):
        # With the chain, a client that trusts only the site's root can verify the API.
        chain = files.read_text(f"{signer}-chain.crt") if name == API_SERVER else ""
        certificate = sign(layout, public, leaf, signer) + (chain or "")
    return any([files.write(key_path, key), files.write(path, certificate)])


def _admin_kubeconfig(layout: Layout, spec: IssueCertificates) -> str:
    name = ADMINISTRATOR if ADMINISTRATOR in spec.leaves else "admin"
    ca, certificate, key = (
        files.read_text(path) or ""
        for path in (layout.key("ca.crt"), layout.leaf(f"{name}.crt"), layout.leaf(f"{name}.key"))
    )
    return json.dumps(kubeconfig.embedded(spec.context, spec.url, ca, certificate, key), indent=2) + "\n"


def _write_personal(entry: PersonalKubeconfig, text: str, written: Mapping[str, str], outcome: Outcome) -> bool:
    """A user's own ~/.kube/config is written only while it is absent or still as Slipway left it."""
    path, owner = entry.path, (entry.uid, entry.gid)
    directory = os.path.dirname(path)
    if os.path.islink(path) or os.path.islink(directory) or not os.path.isdir(os.path.dirname(directory)):
        return False
    if os.path.exists(path) and files.read_text(path) != text and written.get(path) != stamps.fingerprint(path):
        return False
    if not os.path.exists(path):
        files.make_directory(directory, 0o700)
        os.chown(directory, *owner, follow_symlinks=False)
    if files.write(path, text, 0o600, owner):
        outcome.change(path)
    return True


def sign_administrator(spec: SignAdministrator, check_mode: bool) -> Outcome:
    """Sign a key that never leaves the controller."""
    layout = Layout(spec.data_dir)
    certificate = sign(layout, spec.public_key, spec.leaf)
    return Outcome(output={"certificate": certificate, "ca": files.read_text(layout.key("ca.crt"))})
