"""The keys at each stage, on one server and on another that gets them from it."""

import json
import ssl
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import (
    certificates,
    external_etcd,
    key_store,
    keys,
    rotation,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Datastore
from ansible_collections.slipway.k8s.plugins.module_utils._model.access_steps import AdvanceRotation, EndRotation
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_state import DROPPED, KINDS, USED
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import (
    ReceiveKeys,
    RequestKeys,
    SharedKubeconfig,
    ShareKeys,
)
from ansible_collections.slipway.k8s.plugins.module_utils._pki import pem, x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.access import site_ca
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.site_ca import Certificate

SPEC = builders.plan(builders.fresh_hosts("s1")).steps["s1"][Task.CERTIFICATES].spec
ROOT = Certificate("root")


def issue(layout):
    kubeconfig = SharedKubeconfig(f"{layout.data}/admin.kubeconfig", 0o600, 0)
    certificates.ensure(replace(SPEC, data_dir=layout.data, kubeconfig=kubeconfig, personal_kubeconfigs=[]), False)


def hand_on(giver, receiver, create=False, own=None):
    public = keys.request(RequestKeys(), False).output["public_key"]
    sealed = keys.share(ShareKeys(giver.data, create, None, "aescbc", {"s2": public}, site_ca=own), False).output["s2"]
    keys.receive(ReceiveKeys(receiver.data, None, (), sealed), False)
    issue(giver), issue(receiver)


@pytest.fixture
def servers(machine, monkeypatch):
    monkeypatch.setattr(rotation, "_clear_the_way", lambda *_: None)
    machine.other = Layout(f"{machine.root}/other")
    hand_on(machine.layout, machine.other, create=True)
    return machine


def advance(machine, kind, **options):
    serial = key_store.state(machine.layout).serial
    rotation.advance(AdvanceRotation(options.pop("access", machine.access), 5, kind, serial, **options), False)
    return key_store.state(machine.layout).rotation.stage


def shakes_hands(server, client, serving="kube-apiserver", calling="admin", ca="ca", trusted=""):
    """Whether each accepts the other's certificate."""
    contexts = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for context, layout, leaf in zip(contexts, (server, client), (serving, calling)):
        context.load_cert_chain(layout.leaf(f"{leaf}.crt"), layout.leaf(f"{leaf}.key"))
        given = trusted if layout is client else ""
        context.load_verify_locations(cadata=given or files.read_text(layout.key(f"{ca}.crt")))
        context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_X509_STRICT
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = contexts[1].wrap_bio(back, there, server_hostname="localhost"), contexts[0].wrap_bio(there, back, True)
    for end in ends * 3:
        try:
            end.do_handshake()
        except ssl.SSLWantReadError:
            continue
        except ssl.SSLError:
            return False
    return True


def assert_in_touch(one, other):
    for server, client in ((one, other), (other, one), (one, one)):
        assert shakes_hands(server, client)
        assert shakes_hands(server, client, "etcd", "etcd-client", "etcd-ca")


@pytest.mark.parametrize("own", [None, Certificate("rsa", ROOT, with_rsa=True), Certificate("ecdsa", ROOT)])
def test_servers_that_are_one_stage_apart_accept_each_other_and_the_old_ca_ends_last(servers, own):
    old = files.read_text(servers.layout.key("ca.crt"))
    old_key = files.read_text(servers.layout.leaf("admin.key"))
    stage = 0
    while stage < DROPPED:
        stage = advance(servers, "ca", site_ca=own and site_ca.read(own.variable))
        if stage < DROPPED:
            assert_in_touch(servers.layout, servers.other)
        hand_on(servers.layout, servers.other)
        assert_in_touch(servers.layout, servers.other)
        assert shakes_hands(servers.layout, servers.other, trusted=old) == (stage < DROPPED)
        assert (files.read_text(servers.layout.leaf("admin.key")) == old_key) == (stage < USED)
    assert shakes_hands(servers.layout, servers.other, trusted=ROOT.text) == bool(own)
    state = key_store.state(servers.layout)
    assert pem.issuer_id(servers.layout.leaf("admin.crt")) == state.nodes.client_issuer == state.nodes.trusted[0]
    assert pem.file_hash(servers.layout.key("ca.crt")) not in state.nodes.earlier_cas


@pytest.mark.parametrize("kind", KINDS)
def test_the_end_sets_the_old_keys_aside_and_leaves_the_others_as_they_were(servers, kind):
    before = key_store.read(servers.layout)
    while advance(servers, kind) < DROPPED:
        hand_on(servers.layout, servers.other)
    rotation.end(EndRotation(servers.layout.data), False)
    hand_on(servers.layout, servers.other)
    after = key_store.read(servers.other)
    assert after == key_store.read(servers.layout) and after.keys() == {*before, "keys.json"}
    retired = {path.name: path.read_text() for path in Path(servers.other.data).glob("server/pki-retired-*/*")}
    assert retired == {name: text for name, text in before.items() if after[name] != text}
    assert len(retired) == {"admins": 0, "secrets": 1, "service-accounts": 2, "ca": 8}[kind]


def test_the_encryption_key_is_known_to_all_before_any_writes_with_it(servers):
    def names():
        providers = json.loads(files.read_text(servers.layout.key("encryption.json")))["resources"][0]["providers"]
        return ["old" if key["name"] == "key1" else "new" for key in providers[0]["aescbc"]["keys"]]

    assert [advance(servers, "secrets") and names() for _ in range(3)] == [["old", "new"], ["new", "old"], ["new"]]


def test_an_encryption_file_that_covers_more_than_secrets_is_left_alone(servers):
    path = Path(servers.layout.key("encryption.json"))
    path.write_text(path.read_text().replace('"secrets"', '"secrets", "configmaps"'))
    before = key_store.read(servers.layout)
    with pytest.raises(SlipwayError, match="has been edited"):
        advance(servers, "secrets")
    assert key_store.read(servers.layout) == before


def test_an_external_etcd_keeps_its_claim_and_no_ca_of_etcd_is_made(servers):
    access = replace(servers.access, datastore=Datastore(["https://etcd.example:2379"]))
    claim, etcd_ca = external_etcd._own_ca(access), files.read_text(servers.layout.key("etcd-ca.crt"))
    while advance(servers, "ca", access=access) < DROPPED:
        assert external_etcd._own_ca(access) == claim
    assert (external_etcd._own_ca(access), files.read_text(servers.layout.key("etcd-ca.crt"))) == (claim, etcd_ca)


def test_a_plan_for_other_keys_moves_nothing(servers):
    advance(servers, "admins")
    with pytest.raises(SlipwayError, match="Another run"):
        rotation.advance(AdvanceRotation(servers.access, 5, "admins", 0), False)


@pytest.mark.parametrize("is_root", [False, True])
def test_a_new_cluster_takes_the_sites_ca_and_no_ca_beside_or_below_it(machine, is_root):
    own, other = ROOT if is_root else Certificate("cluster", ROOT), Layout(f"{machine.root}/other")
    hand_on(machine.layout, other, create=True, own=site_ca.read(own.variable))
    assert x509.signed_by(files.read_text(other.leaf("admin.crt")), own.text)
    assert shakes_hands(machine.layout, other, trusted=ROOT.text)
    intruder = Certificate("intruder", Certificate("sibling", ROOT), is_ca=False)
    files.write(other.leaf("admin.crt"), intruder.chain)
    files.write(other.leaf("admin.key"), intruder.key)
    assert not shakes_hands(machine.layout, other)
