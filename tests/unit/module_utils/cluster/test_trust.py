"""Which nodes get certificates, and which clusters an agent believes."""

import base64
import hashlib
import hmac
import ipaddress
import json
import time

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import discovery
from ansible_collections.slipway.k8s.plugins.module_utils._services import approval
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from unit.support import builders

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


class Cluster:
    def __init__(self):
        self.nodes = {"a1", "a2", "by-hand"}
        self.pins = {"a1": {"hosts": ["192.0.2.101", "a1"]}, "a2": {"hosts": ["192.0.2.102", "a2"]}}
        self.pins["admitted"] = {"hosts": ["192.0.2.103"]}

    def get(self, path):
        if path == paths.NODE_PINS:
            data = {name: json.dumps(pin) for name, pin in self.pins.items()}
            return {"metadata": {"resourceVersion": "7"}, "data": data}
        return {} if path.rpartition("/")[2] in self.nodes else None

    def patch(self, path, body):
        assert body["metadata"] == {"resourceVersion": "7"}
        self.pins.update((name, json.loads(text)) for name, text in body["data"].items())

    def put(self, path, body):
        self.verdict = body["status"]["conditions"][0]["type"]

    def ask(self, name, hosts=(), *, key=KEY, group="system:nodes", **spec):
        request = x509.CertificateSigningRequestBuilder().subject_name(
            x509.Name.from_rfc4514_string(f"CN=system:node:{name},O={group}")
        )
        if hosts:
            names = [x509.IPAddress(ipaddress.ip_address(h)) if h[0].isdigit() else x509.DNSName(h) for h in hosts]
            request = request.add_extension(x509.SubjectAlternativeName(names), critical=False)
        pem = request.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        self.verdict = None
        approval.consider(self, {"metadata": {"name": "csr"}, "spec": {"request": base64.b64encode(pem), **spec}})
        return self.verdict

    def serving(self, name, *hosts, asker=None):
        return self.ask(name, hosts, signerName=approval.SERVING_SIGNER, username=f"system:node:{asker or name}")

    def client(self, name, **keywords):
        spec = {"signerName": approval.CLIENT_SIGNER, "groups": [paths.STANDING_TOKEN_GROUP]}
        return self.ask(name, **{**spec, **keywords})


@pytest.mark.parametrize("foreign", ["10.43.0.1", "kubernetes.default.svc", "192.0.2.102", "a2"])
def test_a_node_is_certified_for_its_pinned_addresses_only(foreign):
    assert Cluster().serving("a1", "a1", "192.0.2.101") == "Approved"
    assert Cluster().serving("a1", "a1", foreign) == "Denied"


def test_a_node_cannot_ask_for_another_and_an_unknown_node_cannot_ask_at_all():
    assert Cluster().serving("a2", "a2", asker="a1") == "Denied"
    assert Cluster().serving("by-hand", "192.0.2.9") == "Denied"


def test_a_token_node_is_pinned_on_first_sight_to_addresses_that_are_free():
    cluster = Cluster()
    assert cluster.client("new") == "Approved"
    assert cluster.serving("new", "192.0.2.101") == cluster.serving("new", "admitted") == "Denied"
    assert cluster.serving("new", "new", "192.0.2.50") == "Approved"
    assert cluster.serving("new", "new", "192.0.2.51") == "Denied"


def test_what_a_token_node_claims_on_first_sight_is_signed_by_a_ca_that_no_client_of_the_api_trusts():
    words = builders.text_of(builders.plan(builders.fresh_hosts("s1")), "s1", "kube-controller-manager").split()
    flags = dict(word.partition("=")[::2] for word in words)
    assert flags["--cluster-signing-kubelet-serving-cert-file"] != flags["--root-ca-file"]


@pytest.mark.parametrize("name", ["a1", "by-hand", "admitted", "../pods"])
def test_a_token_cannot_claim_a_name_that_is_in_use(name):
    cluster = Cluster()
    assert cluster.client(name) == "Denied"
    assert cluster.pins == Cluster().pins


def test_a_claim_holds_for_its_key_until_it_lapses_unused():
    cluster = Cluster()
    assert [cluster.client("new", key=key) for key in (KEY, OTHER_KEY, KEY)] == ["Approved", "Denied", "Approved"]
    cluster.pins["new"]["claimed"] = time.time() - 2 * approval.CLAIM_SECONDS
    cluster.nodes.add("new")
    assert cluster.client("new", key=OTHER_KEY) == "Denied"
    cluster.nodes.remove("new")
    assert cluster.client("new", key=OTHER_KEY) == "Approved"


def test_a_token_gets_no_other_group_and_other_requests_are_left_to_others():
    assert Cluster().client("new", group="system:masters") == "Denied"
    assert Cluster().client("new", groups=["system:authenticated"]) is None


def test_only_the_tokens_own_signature_of_this_content_is_believed():
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    header = encoded(b'{"alg":"HS256","kid":"abcdef"}')
    mac = hmac.digest(b"secret", f"{header}.{encoded(b'kubeconfig?')}".encode(), hashlib.sha256)
    signature = f"{header}..{encoded(mac)}"
    assert discovery.signed("kubeconfig?", signature, "secret")
    assert not discovery.signed("kubeconfig!", signature, "secret")
    assert not discovery.signed("kubeconfig?", signature, "guess")
    unsigned = encoded(b'{"alg":"none"}')
    for other in ("", "..", f"{unsigned}..", signature[:-1], f"{header}..é"):
        assert not discovery.signed("kubeconfig?", other, "secret")
