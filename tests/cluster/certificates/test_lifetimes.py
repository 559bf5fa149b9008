"""Certificates that last two minutes: left alone, renewed on demand, and lapsed."""

import base64
import contextlib
import time

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509 as pki
from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube, credentials, exported
from cluster.harness.waiting import until
from cryptography import x509

LIFETIME = 120
TO_KUBELETS = "slipway:kube-apiserver"
KEYS, LEAVES = f"{lab.DATA}/server/pki", f"{lab.DATA}/server/tls"
KUBELET = "/var/lib/kubelet/pki/kubelet-*-current.pem"
# etcd for clients and peers, the API server, the controller manager and the scheduler.
PORTS = (2379, 2380, 6443, 10257, 10259)
SERVED = """
import ssl, sys
context = ssl.create_default_context()
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
context.load_cert_chain(sys.argv[1] + "/etcd-client.crt", sys.argv[1] + "/etcd-client.key")
for port in sys.argv[3:]:
    with context.wrap_socket(ssl.create_connection((sys.argv[2] if port == "2380" else "127.0.0.1", port))) as tls:
        print(ssl.DER_cert_to_PEM_cert(tls.getpeercert(True)))
"""


@pytest.fixture
def server():
    return lab.hosts("server")[0]


def on_disk():
    """Every leaf certificate of every host."""

    def read(host):
        paths = f"{KUBELET} {LEAVES}/*.crt" if host in lab.hosts("server") else KUBELET
        return x509.load_pem_x509_certificates(lab.ssh(host, f"cat {paths}").encode())

    return [certificate for found in lab.each(read).values() for certificate in found]


def end(certificate):
    return certificate.not_valid_after_utc.timestamp()


def shared_keys(server):
    return lab.ssh(server, f"sha256sum {KEYS}/* {LEAVES}/*.key")


def test_certificates_renew_unattended_and_the_api_never_drops(scenario, server, kube, writer):
    keys, processes, first = shared_keys(server), lab.pids(), on_disk()
    last = max(end(each) for each in first if TO_KUBELETS not in each.subject.rfc4514_string())
    assert last <= time.time() + LIFETIME
    # The questions keep the API server's connections to the kubelets open, as in a cluster that is in use.
    while time.time() < last + 5:
        for node in lab.hosts():
            kube.core.connect_get_node_proxy_with_path(node, "healthz")
        time.sleep(2)
    served = lab.python(server, SERVED, LEAVES, lab.address(server), *map(str, PORTS))
    assert [end(each) > time.time() for each in x509.load_pem_x509_certificates(served.encode())] == [True] * len(PORTS)
    workload.check(kube)
    for kubeconfig in ("/root/.kube/config", "/etc/slipway/admin.kubeconfig"):
        lab.ssh(server, f"kubectl --kubeconfig={kubeconfig} get nodes")
    scenario.site().assert_quiet()
    writer.assert_undisturbed()
    assert not lab.restarted(processes)
    assert shared_keys(server) == keys


def test_a_cluster_powered_off_past_the_end_is_recovered_by_site(scenario, server):
    """Without the service that would renew the server's certificates at boot."""
    keys = shared_keys(server)
    lab.ssh(server, "systemctl disable --now slipway-upkeep")
    expire_the_longer_lived(server)
    with lab.powered_off(*lab.hosts()):
        time.sleep(LIFETIME + 1)
    assert max(map(end, on_disk())) < time.time()
    scenario.site()
    kube = Kube()
    for host in lab.hosts():
        kube.await_boot(host)
        until(f"DNS through the Service proxy of {host}", lambda host=host: probes.dns_answers(host))
    assert min(map(end, on_disk())) > time.time()
    assert shared_keys(server) == keys


def expire_the_longer_lived(server):
    """The exported certificate lasts a day at least, and the API server's for the kubelets twelve minutes."""
    ca, _, key = credentials()

    def lapsed(key, name):
        return pki.issue(ca, lab.read(server, f"{KEYS}/ca.key"), pki.public_key(key), name, lifetime=-1)

    path = f"{LEAVES}/kubelet-client"
    lab.write(server, f"{path}.crt", lapsed(lab.read(server, f"{path}.key"), TO_KUBELETS), "600")
    document = exported()
    document["users"][0]["user"]["client-certificate-data"] = base64.b64encode(
        lapsed(key, "slipway:admin").encode()
    ).decode()
    lab.KUBECONFIG.write_text(yaml.safe_dump(document))


def test_rotate_certs_renews_everything_and_restarts_only_the_kubelets(scenario, server, kube, writer):
    keys, processes = shared_keys(server), lab.pids()
    assert scenario.playbook("rotate_certs", "--check").changed == set(lab.hosts())
    assert not lab.restarted(processes)
    began = int(time.time())
    run = scenario.playbook("rotate_certs", "--verbose")
    assert run.output.count("issue the certificate") == len(lab.ssh(server, f"ls {LEAVES}/*.crt").split())
    assert min(map(end, on_disk())) >= began + LIFETIME
    assert lab.restarted(processes) == {(host, "kubelet") for host in lab.hosts()}
    assert not kube.core.list_namespaced_secret("kube-system", label_selector="slipway.k8s/token=run").items
    scenario.site().assert_quiet()
    writer.assert_undisturbed()
    assert shared_keys(server) == keys


@contextlib.contextmanager
def front_proxy_ca_ending_in(server, days, monkeypatch):
    path = f"{KEYS}/front-proxy-ca"
    original = lab.read(server, f"{path}.crt")
    monkeypatch.setattr(pki, "AUTHORITY_LIFETIME", int(days * 24 * 3600))
    lab.write(server, f"{path}.crt", pki.authority("slipway-front-proxy-ca", lab.read(server, f"{path}.key")), "600")
    try:
        yield
    finally:
        lab.write(server, f"{path}.crt", original, "600")


def test_the_end_of_a_ca_is_announced_and_then_refused(scenario, server, monkeypatch):
    with front_proxy_ca_ending_in(server, 30.5, monkeypatch):
        assert "in 30 days" in " ".join(scenario.playbook("status").output.split())
    with front_proxy_ca_ending_in(server, -0.01, monkeypatch):
        keys = shared_keys(server)
        run = scenario.site(ok=False)
        run.assert_fault(server, "front-proxy-ca.crt", "has expired")
        assert not run.changed
        assert shared_keys(server) == keys
