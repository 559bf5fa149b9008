"""What one run of site.yml leaves behind."""

import base64
import ipaddress
import socket

from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube, strict_context
from cluster.harness.waiting import until
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID
from kubernetes import client


def test_nodes_are_ready_and_dns_answers_at_once(kube):
    assert kube.ready_nodes() == set(lab.hosts())
    assert probes.dns_answers("s1")
    label = "node-role.kubernetes.io/control-plane"
    assert [name for name, node in kube.nodes().items() if label in node.metadata.labels] == ["s1"]


def test_the_install_is_frugal_and_ends_with_a_summary(scenario):
    run = scenario.first_run
    assert set(run.calls) == set(map(lab.address, lab.hosts()))
    assert max(run.calls.values()) <= 25, run.calls
    assert "https://192.0.2.11:6443" in run.output
    assert "Limit:" not in run.output
    assert f"--kubeconfig {lab.KUBECONFIG} get nodes" in run.output
    assert lab.KUBECONFIG.stat().st_mode & 0o777 == 0o600


def test_systemd_knows_that_every_unit_starts_at_boot_and_the_packages_haproxy_does_not():
    for host in lab.hosts():
        linked = lab.ssh(host, "cd /etc/systemd/system && ls multi-user.target.wants | grep ^slipway-").split()
        wanted = lab.ssh(host, "systemctl show --property=Wants --value multi-user.target").split()
        assert "slipway-containerd.service" in linked and set(linked) <= set(wanted)
        state = lab.ssh(host, "systemctl is-enabled haproxy; systemctl is-active haproxy; ls /etc/rc?.d | grep haproxy")
        assert set(state.split()) == {"disabled", "inactive", "K01haproxy"}


def test_workloads_run(kube):
    workload.check(kube)


def test_kubectl_works_for_root_on_the_server():
    assert lab.ssh("s1", "kubectl get nodes --output=name").split() == [f"node/{host}" for host in sorted(lab.hosts())]


def test_arguments_arrive_byte_for_byte():
    thresholds = "memory.available<250Mi,nodefs.available<7%,imagefs.available<5%"
    assert lab.flag("a1", "kubelet", "eviction-hard") == [thresholds]
    assert lab.flag("s1", "kube-apiserver", "requestheader-extra-headers-prefix") == [
        "X-Remote-Extra-",
        "$corp%i:",
        "${HOME} 'a' \\n;*",
    ]


def test_repeated_arguments_keep_their_order():
    assert lab.flag("s1", "kube-apiserver", "service-account-issuer") == ["https://new.example", "https://old.example"]
    assert lab.flag("s1", "kube-apiserver", "enable-admission-plugins") == ["NodeRestriction", "AlwaysPullImages"]


def test_a_credential_provider_adds_two_flags_and_no_feature_gate():
    def about_providers(host):
        return [word for word in lab.argv(host, "kubelet") if "credential" in word.lower()]

    assert about_providers("a1") == [
        "--image-credential-provider-bin-dir=/var/lib/rancher/credentialprovider/bin",
        "--image-credential-provider-config=/var/lib/rancher/credentialprovider/config.yaml",
    ]
    assert about_providers("a2") == []


def test_certificates_pass_strict_verification(kube):
    etcd_ca = lab.read("s1", f"{lab.DATA}/server/pki/etcd-ca.crt")
    for port, ca, name in (
        (6443, kube.ca, "192.0.2.11"),
        (6443, kube.ca, "kubernetes.default.svc"),
        (6443, kube.ca, "api.example"),
        (2379, etcd_ca, "192.0.2.11"),
    ):
        with socket.create_connection((lab.address("s1"), port), 5) as connection:
            strict_context(ca).wrap_socket(connection, server_hostname=name).close()


def serving_request(node, names):
    subject = x509.Name(
        [
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, "system:nodes"),
            x509.NameAttribute(NameOID.COMMON_NAME, f"system:node:{node}"),
        ]
    )
    hosts = [x509.IPAddress(ipaddress.ip_address(name)) if name[0].isdigit() else x509.DNSName(name) for name in names]
    builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
    builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
    request = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    return {
        "metadata": {"generateName": "serving-"},
        "spec": {
            "signerName": "kubernetes.io/kubelet-serving",
            "usages": ["digital signature", "server auth"],
            "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        },
    }


def test_a_node_gets_a_serving_certificate_only_for_its_own_names(kube):
    node = Kube(user=lab.read("a1", "/var/lib/kubelet/pki/kubelet-client-current.pem"))
    as_node, as_admin = client.CertificatesV1Api(node.client), client.CertificatesV1Api(kube.client)

    def verdict(*names):
        name = as_node.create_certificate_signing_request(serving_request("a1", names)).metadata.name
        conditions = until("a verdict", lambda: as_admin.read_certificate_signing_request(name).status.conditions, 30)
        as_admin.delete_certificate_signing_request(name)
        return [condition.type for condition in conditions]

    assert verdict("a1", "192.0.2.21") == ["Approved"]
    assert verdict("a1", "10.43.0.1", "kubernetes.default.svc") == ["Denied"]
    assert verdict("a1", "192.0.2.22") == ["Denied"]
