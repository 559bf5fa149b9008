"""Against a stand-in for etcd's HTTP side on loopback, with certificates of the kind that sites have."""

import base64
import http.server
import json
import os
import socket
import ssl
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import certificates, etcd_info, external_etcd, keys
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import cluster_lock, config_file, external_client
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.client import Etcd
from ansible_collections.slipway.k8s.plugins.module_utils._model import stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access, Datastore
from ansible_collections.slipway.k8s.plugins.module_utils._model.checks import DatastoreAnswers, FileExists, UnitRuns
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component
from ansible_collections.slipway.k8s.plugins.module_utils._model.etcd_steps import AttachExternalEtcd, CheckExternalEtcd
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import SharedKubeconfig, ShareKeys
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import Bootstrap, NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._pki import pem, x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

OURS, THEIRS = "a" * 64, "b" * 64


def matching(store, prefix):
    return [
        {"value": base64.b64encode(value.encode()).decode()} for key, value in store.items() if key.startswith(prefix)
    ]


@pytest.fixture
def store():
    return {}


@pytest.fixture
def identities():
    """etcd's cluster ID, by the name that the stand-in is called at."""
    return {}


@pytest.fixture
def access(tmp_path, store, identities):
    class Gateway(http.server.BaseHTTPRequestHandler):
        def do_GET(self, answer=None):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer or {"health": "true"}).encode())

        def do_POST(self):
            key = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["key"]
            header = {"cluster_id": identities.get(self.headers["Host"].partition(":")[0], "1")}
            self.do_GET({"header": header, "kvs": matching(store, base64.b64decode(key).decode())})

    ca_key, key = x509.new_key(), x509.new_key()
    ca = x509.authority("site", ca_key)
    certificate = x509.issue(ca, ca_key, x509.public_key(key), "etcd", (), ("client", "server"), ["127.0.0.1"])
    tls = {}
    for name, text in {"cafile": ca, "certfile": certificate, "keyfile": key}.items():
        files.write(tls.setdefault(name, str(tmp_path / name)), text.replace("\n", "\r\n"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=ca)
    context.load_cert_chain(tls["certfile"], tls["keyfile"])
    with http.server.HTTPServer(("127.0.0.1", 0), Gateway) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        urls = [f"https://127.0.0.1:{server.server_port}"]
        yield Access(
            str(tmp_path / "data"),
            "s1",
            etcdctl=str(tmp_path / "absent"),
            etcd_endpoints=urls,
            datastore=Datastore(urls, **tls),
        )
        server.shutdown()


@pytest.fixture
def etcdctl(monkeypatch, store):
    def ask(etcd, *words, stdin=None):
        if words[0] == "get":
            return {"kvs": matching(store, words[1])}
        _, key, value = stdin.splitlines()[2].split()
        return {"succeeded": store.setdefault(key, value) is value}

    monkeypatch.setattr(Etcd, "ask", ask)


@pytest.mark.parametrize(
    ("held", "ca", "bootstrap", "words"),
    [
        ({}, "", True, ""),
        ({external_etcd.CLAIM: OURS, "/registry/pods": ""}, OURS, False, ""),
        ({}, OURS, False, "does not hold this cluster's data"),
        ({"/registry/pods": ""}, "", True, "did not set up"),
        ({external_etcd.CLAIM: THEIRS}, "", True, "already holds a cluster"),
        ({external_etcd.CLAIM: THEIRS}, OURS, False, "already holds a cluster"),
    ],
)
def test_a_fresh_host_sees_whose_data_it_is(access, store, held, ca, bootstrap, words):
    store.update(held)
    problem = external_etcd.survey(access, ca, not bootstrap).problem
    assert words in problem
    assert bool(problem) == bool(words)


def with_endpoint(access, url):
    urls = [*access.etcd_endpoints, url]
    return replace(access, etcd_endpoints=urls, datastore=replace(access.datastore, endpoints=urls))


def test_a_dead_endpoint_is_a_fault_only_while_it_is_new(access):
    wrong = access.etcd_endpoints[0].replace("127.0.0.1", "localhost")
    access = with_endpoint(access, wrong)
    spec = CheckExternalEtcd(access, ca="", may_be_empty=True, known=[])
    assert external_client.problem(access.datastore) == ""
    assert wrong in external_etcd.check(replace(spec, known=[wrong]), False).notices[0]
    with pytest.raises(SlipwayError, match="not trusted"):
        external_etcd.check(spec, False)


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize("listed", [False, True])
def test_a_copy_of_the_etcd_is_refused_while_both_run(access, store, identities, monkeypatch, listed, installed):
    def ask(etcd, *words):
        identity = identities.get(urlsplit(etcd.endpoints[0]).hostname, "1")
        return {"header": {"cluster_id": int(identity)}, "kvs": matching(store, words[1])}

    if installed:
        access = replace(access, etcdctl=sys.executable)
        monkeypatch.setattr(Etcd, "ask", ask)
    monkeypatch.setattr(external_client, "_context", without_name_check)
    store[external_etcd.CLAIM] = OURS
    other = access.etcd_endpoints[0].replace("127.0.0.1", "localhost")
    spec = CheckExternalEtcd(access, OURS, may_be_empty=False, known=[])
    if listed:
        spec = replace(spec, access=with_endpoint(access, other))
    else:
        spec = replace(spec, others=[replace(access.datastore, endpoints=[other])])
    assert not external_etcd.check(spec, False).notices
    identities["localhost"] = "2"
    with pytest.raises(SlipwayError, match="different etcd clusters"):
        external_etcd.check(spec, False)


def without_name_check(datastore, real=external_client._context):
    context = real(datastore)
    context.check_hostname = False
    return context


def test_an_old_etcd_that_is_gone_is_no_obstacle(access, store):
    store[external_etcd.CLAIM] = OURS
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        old = replace(access.datastore, endpoints=[f"https://127.0.0.1:{closed.getsockname()[1]}"])
        others = [old, replace(old, cafile=access.etcdctl)]
        assert external_etcd.examine(access, OURS, may_be_empty=False, known=[], others=others) == {}


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("cafile", lambda text: "\ufeff" + text, "byte order mark"),
        ("cafile", lambda text: text[:90] + text[150:], "is damaged"),
        ("certfile", lambda text: "", "holds no certificate"),
        ("keyfile", lambda text: x509.new_key(), "do not belong together"),
        ("keyfile", lambda text: text.replace("BEGIN EC", "BEGIN ENCRYPTED"), "has a passphrase"),
    ],
)
def test_a_bad_tls_file_is_named(access, name, spoil, words):
    path = access.datastore.tls_files[name]
    files.write(path, spoil(files.read_text(path)))
    problem = external_client.problem(access.datastore)
    assert f"datastore-{name} {path}" in problem
    assert words in problem


def share_keys(access, create=True):
    spec = ShareKeys(access.data_dir, create, Bootstrap("t", {}), "aescbc", receivers={}, claim=access)
    return keys.share(spec, False)


def test_no_keys_are_made_over_data(access, store, etcdctl):
    store["/registry/pods"] = ""
    with pytest.raises(SlipwayError, match="did not set up"):
        share_keys(access)
    assert files.mode_of(Layout(access.data_dir).keys) is None


def test_a_server_is_marked_only_where_it_finds_its_own_claim(access, store, etcdctl):
    layout = Layout(access.data_dir)
    share_keys(access)
    assert store == {external_etcd.CLAIM: pem.file_hash(layout.key("ca.crt"))}
    assert not share_keys(access, create=False).changes
    store.clear()
    with pytest.raises(SlipwayError, match="does not hold"):
        external_etcd.attach(AttachExternalEtcd(access), False)
    assert files.mode_of(layout.bootstrapped) is None
    share_keys(access, create=False)
    external_etcd.attach(AttachExternalEtcd(access), False)
    assert files.mode_of(layout.bootstrapped)


@pytest.mark.parametrize(("stranded", "ready", "stops"), [(True, False, 1), (True, True, 0), (False, False, 0)])
def test_an_api_server_with_an_old_ca_is_stopped_unless_it_serves(access, etcdctl, monkeypatch, stranded, ready, stops):
    share_keys(access)
    health, stopped = UnitRuns() if ready else FileExists(access.etcdctl), []
    running = Component("kube-apiserver", "api", (), (DatastoreAnswers(access.datastore),), health)
    monkeypatch.setattr(external_etcd.installed, "manifest", lambda layout, name: running)
    monkeypatch.setattr(external_etcd.systemd, "stop", stopped.append)
    external_etcd.attach(AttachExternalEtcd(access, stranded), False)
    assert stopped == ["api"] * stops


def test_keys_that_were_copied_in_become_private(access, etcdctl, monkeypatch, tmp_path):
    share_keys(access)
    layout = Layout(access.data_dir)
    monkeypatch.setattr(certificates.paths, "RUN", str(tmp_path / "run"))
    kubeconfig = SharedKubeconfig(str(tmp_path / "admin.kubeconfig"), 0o600, 0)
    spec = builders.plan(builders.fresh_hosts("s1")).steps["s1"][Task.CERTIFICATES].spec
    spec = replace(spec, data_dir=layout.data, kubeconfig=kubeconfig, personal_kubeconfigs=[])
    paths = [os.path.dirname(layout.keys), layout.keys, layout.key("ca.key"), layout.key("encryption.json")]
    for path in paths:
        os.chmod(path, 0o755)
    assert f"make {layout.keys} private" in certificates.ensure(spec, False).changes
    assert [files.mode_of(path) for path in paths] == [0o700, 0o700, 0o600, 0o600]
    assert not certificates.ensure(spec, False).changes


def test_a_servers_turn_needs_the_other_api_servers(access, monkeypatch):
    monkeypatch.setattr(Etcd, "call", lambda *_, **__: '{"ID": 1, "succeeded": true}')
    monkeypatch.setattr(cluster_lock, "_servers", lambda access: {"s1": "own:6443", "s2": "other:6443"})
    down = {"https://own:6443/readyz"}
    monkeypatch.setattr(cluster_lock, "probe", lambda url, ca_file: "down" * (url in down))
    with cluster_lock.server_turn(access, 0):
        down.add("https://other:6443/readyz")
    with pytest.raises(SlipwayError, match="API server on s2"), cluster_lock.server_turn(access, 0):
        pytest.fail("it went ahead")


def test_etcd_info_on_a_fresh_host(tmp_path):
    info = etcd_info.info(str(tmp_path))
    assert {key: value for key, value in info.items() if value} == {"kind": "none"}


def test_etcd_info_with_etcd_down_in_a_bootstrap(tmp_path):
    layout, peer = Layout(str(tmp_path)), "https://192.0.2.11:2380"
    access = Access(layout.data, etcdctl=str(tmp_path / "absent"), etcd_endpoints=["https://127.0.0.1:1"])
    stored.write(layout.record, NodeRecord(data_dir=layout.data, access=access))
    options = {"name": "0123", "initial_advertise_peer_urls": peer, "initial_cluster": f"0123={peer}"}
    config_file.write({**options, "data_dir": layout.etcd, "initial_cluster_state": "new"})
    info = etcd_info.info(layout.data)
    assert (info["kind"], info["name"], info["peer_url"], info["state"]) == ("local", "0123", peer, "new")
    assert (info["initial_cluster"], info["live"], info["members"]) == (f"0123={peer}", False, [])


def test_etcd_info_asks_the_other_members_at_their_node_ip(tmp_path, monkeypatch):
    def ask(etcd, *words):
        if etcd.endpoints != ("https://192.0.2.12:2379",):
            raise SlipwayError("no answer")
        return {"members": [{"ID": 1, "name": "s2", "peerURLs": ["https://192.0.2.12:2380"]}]}

    nodes = [{"status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.12"}]}}]
    apis = {"https://203.0.113.12:6443": SimpleNamespace(items=lambda path: nodes)}
    monkeypatch.setattr(Etcd, "ask", ask)
    monkeypatch.setattr(etcd_info, "admin_api", lambda access: apis[access.api_url])
    layout = Layout(str(tmp_path))
    access = Access(layout.data, etcdctl="", etcd_endpoints=["https://192.0.2.11:2379"])
    stored.write(layout.record, NodeRecord(data_dir=layout.data, access=access))
    files.write_json(layout.known_servers, ["203.0.113.12:6443"])
    assert [member["name"] for member in etcd_info.info(layout.data)["members"]] == ["s2"]


@given(st.text(min_size=1, max_size=12))
def test_a_setting_is_read_as_it_was_written(name):
    assert etcd_info.setting(config_file.render({"name": name}), "name") == name
