"""A cluster installed through a proxy, from a mirror and a registry that want a login and have the site's own CA."""

import contextlib
import http.client
import http.server
import re
import threading
from pathlib import Path

import pytest
import yaml
from cluster.harness import lab

PRIVATE = f"{lab.PRIVATE_REGISTRY}/private/busybox:latest"
# Hosts have no route to this network. The proxy has.
FAR = ("203.0.113.1", 5001)
PROVIDER = {
    "name": "site-login",
    "apiVersion": "credentialprovider.kubelet.k8s.io/v1",
    "matchImages": [lab.PRIVATE_REGISTRY],
    "defaultCacheDuration": "1m",
    "env": [{"name": name, "value": value} for name, value in zip(("USERNAME", "PASSWORD"), lab.LOGIN)],
}


def proxied():
    return re.findall(r"Request \(file descriptor \d+\): \w+ (\S+)", lab.log("proxy"))


@contextlib.contextmanager
def far_registry():
    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.closing(http.client.HTTPConnection(lab.REGISTRY, timeout=10)) as registry:
                registry.request(self.command, self.path, headers={"Accept": self.headers.get("Accept", "*/*")})
                answer = registry.getresponse()
                self.send_response(answer.status)
                for name, value in answer.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.read())

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(FAR, Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            relay.shutdown()


@pytest.mark.before_converge
def test_a_mirror_whose_ca_is_unknown_is_not_trusted(scenario, server, agent, chart):
    config = {"apiVersion": "kubelet.config.k8s.io/v1", "kind": "CredentialProviderConfig", "providers": [PROVIDER]}
    lab.write(agent, "/etc/providers.yaml", yaml.safe_dump(config), "600")
    lab.write(agent, "/opt/providers/site-login", Path(__file__).with_name("credential_provider.py").read_text(), "755")
    for host in (server, agent):
        lab.write(host, "/etc/environment", f"HTTPS_PROXY={lab.PROXY}\nHTTP_PROXY={lab.PROXY}\n")
    run = scenario.site("--extra-vars=slipway_ca_certificates=", ok=False)
    run.assert_fault(server, "192.0.2.1:8443", "not trusted", "slipway_ca_certificates")


def test_packages_and_downloads_went_through_the_proxy(scenario):
    assert any(url.startswith(f"{lab.MIRROR}/apt/") and "haproxy" in url for url in proxied())
    asked = re.findall(r'^(\S+) .*"GET /cut/\S+/kube-apiserver \S+ (cut off|200)', lab.log("mirror"), re.MULTILINE)
    assert (lab.GATEWAY, "cut off") in asked
    assert asked[-1] == (lab.GATEWAY, "200")
    assert lab.LOGIN[1] not in scenario.first_run.output


def test_helm_trusted_the_sites_ca(kube):
    assert kube.core.read_namespaced_pod("sleeper", "default").status.phase == "Running"


def test_a_pull_with_the_inventorys_login(kube, run_pod, server):
    assert kube.execute("default", run_pod(kube, "login", server, PRIVATE), "ls /etc/private") == "/etc/private"


def test_a_pull_through_a_credential_provider(kube, run_pod, agent):
    assert not lab.succeeds(agent, f"grep -rqF {lab.LOGIN[1]} {lab.DATA}/config")
    assert kube.execute("default", run_pod(kube, "provider", agent, PRIVATE), "ls /etc/private") == "/etc/private"
    assert PRIVATE.removesuffix(":latest") in lab.read(agent, "/run/credential-requests")


def test_a_pull_from_afar_goes_through_the_proxy(kube, run_pod, server):
    with far_registry():
        run_pod(kube, "far", server, "far.example/library/busybox:latest")
    assert any(url.startswith("http://{}:{}/v2/library/busybox/".format(*FAR)) for url in proxied())


def test_logs_exec_and_health_checks_did_not(server):
    environment = lab.read(server, f"/proc/{lab.running(server)['kube-apiserver']}/environ").split("\0")
    assert f"HTTPS_PROXY={lab.PROXY}" in environment
    inside = (*(f"{lab.address(host)}:" for host in lab.hosts()), "127.0.0.1", "localhost", "10.42.", "10.43.")
    assert [url for url in proxied() if url.removeprefix("http://").startswith(inside)] == []


def test_a_second_run_is_quiet(scenario):
    scenario.site().assert_quiet()


def test_reset_takes_the_sites_ca_out_of_the_trust_store(scenario, agent):
    trusted = f"grep -qF {lab.CA.read_text().splitlines()[1]} /etc/ssl/certs/ca-certificates.crt"
    assert lab.succeeds(agent, trusted)
    scenario.playbook("reset", "--extra-vars=slipway_confirm=default")
    assert not lab.succeeds(agent, trusted)
