"""An admission webhook that does not answer never keeps its own correction out of the cluster."""

import base64
import json
import subprocess

import pytest
import yaml
from cluster.harness import lab
from cluster.harness.addons import (
    addon,
    config_map,
    get,
    kubectl,
    packed,
    recorded,
    records,
    site,
    thing,
    workload,
)
from cluster.harness.waiting import until

pytestmark = pytest.mark.full

HOOKS = "validatingwebhookconfiguration"
BRIEFLY = {"slipway_wait_timeout": 3}
PORT = 8444
# Admits everything.
BACKEND = """\
import http.server, json, ssl, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": True}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(json.dumps(review)))
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())

tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("/run/backend.pem")
server = http.server.ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Handler)
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
"""


@pytest.fixture(scope="module")
def ca(scenario, tmp_path_factory):
    """Runs the webhooks' program on the server, where no Service leads to it yet."""
    [server] = lab.hosts("server")
    key = tmp_path_factory.mktemp("backend") / "key"
    argv = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-subj", "/CN=backend"]
    argv += ["-addext", "subjectAltName=DNS:backend.default.svc"]
    certificate = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    lab.write(server, "/run/backend.pem", key.read_text() + certificate, mode="600")
    lab.write(server, "/run/backend.py", BACKEND)
    lab.ssh(server, f"systemd-run --collect --unit=backend python3 /run/backend.py {lab.address(server)} {PORT}")
    yield base64.b64encode(certificate.encode()).decode()
    lab.ssh(server, "systemctl stop backend; rm /run/backend.pem /run/backend.py")


def webhook(ca, policy):
    hook = {
        "name": "guard.lab.example",
        "failurePolicy": policy,
        "sideEffects": "None",
        "timeoutSeconds": 2,
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "default", "name": "backend"}, "caBundle": ca},
        "rules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps", "secrets"]}
        ],
    }
    return thing("ValidatingWebhookConfiguration", "guard", "admissionregistration.k8s.io/v1", webhooks=[hook])


def service():
    endpoints = [{"addresses": [lab.address(lab.hosts("server")[0])]}]
    body = {"addressType": "IPv4", "ports": [{"name": "", "port": PORT}], "endpoints": endpoints}
    leading = thing("EndpointSlice", "backend", "discovery.k8s.io/v1", **body)
    leading["metadata"]["labels"] = {"kubernetes.io/service-name": "backend"}
    return [thing("Service", "backend", spec={"ports": [{"port": 443}]}), leading]


def guard(form, ca, policy, text, *more):
    # While the run waits for this Deployment, the API server loads the webhook.
    objects = [webhook(ca, policy), config_map("rules", text=text), workload("Deployment", "guard"), *more]
    if form == "chart":
        return packed("guard", {"templates/all.yaml": yaml.safe_dump_all(objects)})
    return addon("guard", *objects)


def await_refusals():
    argv = ["kubectl", "create", "configmap", "trial", "--dry-run=server"]
    until("the webhook to refuse", lambda: subprocess.run(argv, capture_output=True).returncode)


def assert_gone():
    assert get("", HOOKS, "guard") is None
    assert get("default", "configmap/rules") is get("default", "service/backend") is None
    assert "guard" not in [item["data"]["name"] for item in records()]


@pytest.mark.parametrize("form", ["manifest", "chart"])
def test_a_webhook_that_refuses_our_record_is_corrected_by_its_policy_or_its_backend(scenario, ca, form):
    run = site(scenario, [guard(form, ca, "Fail", "first")], ok=False, **BRIEFLY)
    run.assert_fault("s1", "Addon guard")
    await_refusals()
    run = site(scenario, [guard(form, ca, "Fail", "second")], ok=False, **BRIEFLY)
    run.assert_fault("s1", "Addon guard", 'webhook "guard.lab.example"', "failurePolicy: Ignore")

    ignoring = [guard(form, ca, "Ignore", "third")]
    assert "update ValidatingWebhookConfiguration guard" in site(scenario, ignoring, "--check").output
    # With no tag, so that no earlier step of the run can be in the way.
    own = scenario.inventory["all"]["vars"]["slipway_addons"]
    scenario.site(overlay={"all": {"slipway_addons": [*own, *ignoring]}})
    assert get("default", "configmap/rules")["data"] == {"text": "third"}
    assert "rules" in recorded("guard")[0]

    kubectl("patch", HOOKS, "guard", "--patch", json.dumps(webhook(ca, "Fail")))
    await_refusals()
    served = [guard(form, ca, "Fail", "fourth", *service())]
    assert "create Service default/backend" in site(scenario, served, "--check", **BRIEFLY).output
    site(scenario, served)
    assert get("default", "configmap/rules")["data"] == {"text": "fourth"}
    site(scenario, served).assert_quiet()

    kubectl("delete", "service/backend", "endpointslice/backend", "--ignore-not-found")
    await_refusals()
    site(scenario, [])
    assert_gone()


def test_a_new_addon_creates_nothing_while_a_strangers_webhook_refuses_its_record(scenario, ca):
    kubectl("apply", "-f-", stdin=json.dumps(webhook(ca, "Fail")))
    try:
        await_refusals()
        run = site(scenario, [addon("late", thing("ServiceAccount", "late"))], ok=False, **BRIEFLY)
    finally:
        kubectl("delete", HOOKS, "guard")
    run.assert_fault("s1", "Addon late", "its record", 'webhook "guard.lab.example"', "Nothing of the addon")
    assert get("default", "serviceaccount/late") is None
