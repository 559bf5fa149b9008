"""The shared keys, a server's certificates and a node's identity."""

import base64
import os
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths, stamps
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import certificates, identity, keys
from ansible_collections.slipway.k8s.plugins.module_utils._model import stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import (
    PersonalKubeconfig,
    ReceiveKeys,
    RequestKeys,
    SharedKubeconfig,
    ShareKeys,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import Bootstrap
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump
from ansible_collections.slipway.k8s.plugins.module_utils._pki import pem, sealing, x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

BOOTSTRAP = Bootstrap("first", members={})
STEPS = builders.plan(builders.fresh_hosts("s1"), {"slipway_config": {"tls-san": "2001:DB8:0::1"}}).steps["s1"]


def share(layout, **receivers):
    create = not os.path.exists(layout.key("ca.crt"))
    return keys.share(ShareKeys(layout.data, create, BOOTSTRAP, "aescbc", receivers), False).output


def receive(layout, sealed="", bootstrap=BOOTSTRAP, abandoned=()):
    keys.receive(ReceiveKeys(layout.data, bootstrap, abandoned, sealed), False)


def keys_of(layout):
    return {name: files.read_text(layout.key(name)) for name in os.listdir(layout.keys)}


@pytest.fixture
def initial_member(machine):
    share(machine.layout)
    (machine.root / "home").mkdir()
    machine.certificates = replace(
        STEPS[Task.CERTIFICATES].spec,
        data_dir=machine.layout.data,
        kubeconfig=SharedKubeconfig(f"{machine.root}/admin.kubeconfig", 0o600, 0),
        personal_kubeconfigs=[PersonalKubeconfig(f"{machine.root}/home/.kube/config", 0, 0)],
    )
    return machine


def ensure(machine):
    return certificates.ensure(machine.certificates, False).changes


def test_sealed_data_opens_only_whole_and_with_its_key():
    secret = sealing.new_secret()
    sealed, again = (sealing.seal(b"the keys", sealing.public_of(secret)) for _ in range(2))
    assert sealing.unseal(sealed, secret) == b"the keys"
    assert sealed[-20:] != again[-20:]
    assert b"the keys" not in base64.b64decode(sealed)
    for text, key in ((sealed, sealing.new_secret()), (base64.b64encode(base64.b64decode(sealed)[:-1]), secret)):
        with pytest.raises(SlipwayError, match="not sealed to this server"):
            sealing.unseal(text, key)


def test_keys_appear_whole_or_not_at_all(machine):
    for _ in machine.killed_at_each_write(lambda: share(machine.layout)):
        assert not os.path.exists(machine.layout.keys)
        share(machine.layout)
        assert sorted(keys_of(machine.layout)) == sorted([*keys.SHARED, "founding.json"])
        assert {mode for mode, _ in machine.files().values()} == {0o600}


def test_keys_are_never_made_twice(initial_member):
    before = initial_member.files()
    with pytest.raises(SlipwayError, match="Another run"):
        keys.share(ShareKeys(initial_member.layout.data, True, BOOTSTRAP, "aescbc", {}), False)
    assert initial_member.files() == before


def test_handing_keys_on_converges_wherever_it_is_killed(initial_member):
    other = Layout(f"{initial_member.root}/other")

    def hand_on():
        public = keys.request(RequestKeys(), False).output["public_key"]
        receive(other, share(initial_member.layout, s2=public)["s2"])

    initial_member.assert_converges(hand_on, initial_member.files)
    assert keys_of(other) == keys_of(initial_member.layout)
    assert not [name for name in initial_member.files() if name.startswith("run/")]


def test_only_an_abandoned_bootstrap_is_begun_anew_and_its_data_is_kept(initial_member):
    layout, second = initial_member.layout, replace(BOOTSTRAP, token="second")
    files.write(f"{layout.wal}/0.wal", "old")
    with pytest.raises(SlipwayError, match="Another run"):
        receive(layout, bootstrap=second, abandoned=["third"])
    files.write(layout.bootstrapped, "")
    with pytest.raises(SlipwayError, match="Another run"):
        receive(layout, bootstrap=second, abandoned=["first"])
    os.remove(layout.bootstrapped)

    def observe():
        logs = [content for name, (_, content) in initial_member.files().items() if name.endswith(".wal")]
        return stored.read(Bootstrap, layout.bootstrap), os.path.exists(layout.wal), logs

    initial_member.assert_converges(lambda: receive(layout, bootstrap=second, abandoned=["first"]), observe)
    assert observe() == (second, False, [b"old"])


def test_certificates_converge_wherever_they_are_killed(initial_member):
    leaves = {name: initial_member.certificates.leaves[name] for name in ("admin", "etcd")}
    initial_member.certificates = replace(initial_member.certificates, leaves=leaves)

    def observe():
        return sorted(initial_member.files()), stamps.holding(initial_member.layout), ensure(initial_member)

    initial_member.assert_converges(lambda: ensure(initial_member), observe)
    assert observe()[1]["certificates"] == stamps.digest(dump(initial_member.certificates))
    assert ensure(initial_member) == []


def handshake(layout, ca, served, presented, name):
    contexts = []
    for protocol, leaf in ((ssl.PROTOCOL_TLS_SERVER, served), (ssl.PROTOCOL_TLS_CLIENT, presented)):
        context = ssl.SSLContext(protocol)
        context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_X509_STRICT
        context.load_verify_locations(layout.key(f"{ca}.crt"))
        context.load_cert_chain(layout.leaf(f"{leaf}.crt"), layout.leaf(f"{leaf}.key"))
        contexts.append(context)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:

        def serve():
            with contexts[0].wrap_socket(listener.accept()[0], server_side=True) as connection:
                return dict(part[0] for part in connection.getpeercert()["subject"])["commonName"]

        seen = pool.submit(serve)
        with contexts[1].wrap_socket(socket.create_connection(listener.getsockname(), 10), server_hostname=name):
            return seen.result()


def test_certificates_pass_strict_verification_and_only_for_their_purpose(initial_member):
    ensure(initial_member)
    layout = initial_member.layout
    for name in ("10.43.0.1", "kubernetes.default.svc", "127.0.0.1", "2001:db8::1"):
        assert handshake(layout, "ca", "kube-apiserver", "admin", name) == "slipway:server"
    assert handshake(layout, "etcd-ca", "etcd", "etcd", "192.0.2.11") == "etcd"
    for wrong in (("ca", "kube-apiserver", "admin", "other.example"), ("etcd-ca", "etcd", "admin", "127.0.0.1")):
        with pytest.raises(ssl.SSLError):
            handshake(layout, *wrong)


def test_renewal_keeps_the_keys_and_a_kubeconfig_that_the_user_changed(initial_member):
    wanted = initial_member.certificates
    short = {name: replace(leaf, lifetime=30 * 86400) for name, leaf in wanted.leaves.items()}
    certificates.ensure(replace(wanted, leaves=short), False)
    (initial_member.root / "home/.kube/config").write_text("mine")
    before, end = initial_member.files("data/stamps"), pem.expiry(initial_member.layout.leaf("etcd.crt"))
    ensure(initial_member)
    changed = {
        os.path.basename(name) for name, found in initial_member.files("data/stamps").items() if before[name] != found
    }
    assert changed == {
        "admin.kubeconfig",
        "wanted.json",
        *(f"{name}.crt" for name in initial_member.certificates.leaves),
    }
    assert round((pem.expiry(initial_member.layout.leaf("etcd.crt")) - end) / 86400) == 365 - 30
    assert ensure(initial_member) == []


@pytest.mark.parametrize("lost", ["etcd.crt", "etcd.key"])
def test_a_damaged_certificate_or_key_is_replaced(initial_member, lost):
    ensure(initial_member)
    files.write(initial_member.layout.leaf(lost), "garbage")
    assert "certificates" not in stamps.holding(initial_member.layout)
    assert ensure(initial_member) == ["issue the certificate etcd"]
    assert handshake(initial_member.layout, "etcd-ca", "etcd", "etcd-client", "localhost") == "etcd-client"


@pytest.mark.parametrize("is_server", [True, False])
def test_an_identity_converges_wherever_it_is_killed(initial_member, is_server):
    layout, ca = initial_member.layout, files.read_text(initial_member.layout.key("ca.crt"))
    spec = STEPS[Task.IDENTITY].spec
    spec = replace(spec, data_dir=layout.data, ca=ca, token="abcdef.secret", leaf=spec.leaf if is_server else None)
    files.write(paths.KUBELET_CLIENT, "expired")

    def observe():
        pem = files.read_text(paths.KUBELET_CLIENT)
        return initial_member.files("var/"), pem and (x509.describe(pem)["name"], x509.signed_by(pem, ca))

    initial_member.assert_converges(lambda: identity.establish(spec, False), observe)
    assert observe()[1] == (("system:node:s1", True) if is_server else None)
    assert files.read_text(layout.join_token) == (None if is_server else "abcdef.secret")
    assert files.read_json(layout.known_servers) == ["192.0.2.11:6443"]


def test_a_kubeconfig_that_is_no_longer_asked_for_is_removed(initial_member):
    ensure(initial_member)
    before = initial_member.certificates
    old = [before.kubeconfig.path, before.personal_kubeconfigs[0].path]
    moved = SharedKubeconfig(f"{initial_member.root}/moved", 0o600, 0)
    initial_member.certificates = replace(before, kubeconfig=moved, personal_kubeconfigs=[])
    ensure(initial_member)
    assert [os.path.exists(path) for path in (*old, f"{initial_member.root}/moved")] == [False, False, True]
    assert ensure(initial_member) == []
