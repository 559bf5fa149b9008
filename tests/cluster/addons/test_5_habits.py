"""Charts, webhooks, crashes and drains behave as Helm 3 and kubectl do."""

import json
import time

import pytest
import yaml
from cluster.harness import lab
from cluster.harness.addons import (
    addon,
    chart,
    config_map,
    custom,
    definition,
    get,
    kubectl,
    listed,
    recorded,
    records,
    site,
    thing,
    workload,
)
from cluster.harness.scenario import CONFIRM

pytestmark = pytest.mark.full

HOOKS = "validatingwebhookconfiguration"
BRIEFLY = {"slipway_wait_timeout": 4}


def packed(name, files, **options):
    path = lab.OUTPUT / "manifests" / f"{name}.tgz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(chart(name, "1.0.0", files))
    return {"name": name, "chart": str(path), "namespace": "habits", **options}


def webhook(name, policy, resources):
    """It has no backend."""
    hook = {
        "name": f"{name}.lab.example",
        "failurePolicy": policy,
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": resources}],
    }
    return thing("ValidatingWebhookConfiguration", name, "admissionregistration.k8s.io/v1", webhooks=[hook])


def test_a_chart_changes_neither_a_crd_nor_a_namespace_that_exists(scenario):
    newer = definition("Lever")
    newer["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["colour"] = {"type": "string"}
    namespace = {**thing("Namespace", "habits"), "metadata": {"name": "habits", "labels": {"team": "blue"}}}
    first = packed("first", {"crds/levers.yaml": newer, "templates/namespace.yaml": namespace}, namespace="default")
    insisting = '{{ if not (.Capabilities.APIVersions.Has "lab.example/v1/Pulley") }}{{ fail "no CRD" }}{{ end }}'
    dependency = {"name": "off", "version": "1.0.0", "condition": "off.enabled"}
    files = {
        "Chart.yaml": {"apiVersion": "v2", "name": "second", "version": "1.0.0", "dependencies": [dependency]},
        "values.yaml": {"off": {"enabled": False}},
        "crds/levers.yaml": definition("Lever"),
        "crds/pulleys.yaml": definition("Pulley"),
        "templates/insist.yaml": insisting,
        "templates/pulley.yaml": custom("Pulley", "one"),
        "charts/off/Chart.yaml": {"apiVersion": "v2", "name": "off", "version": "1.0.0"},
        "charts/off/crds/wedges.yaml": definition("Wedge"),
    }
    charts = [first, packed("second", files)]
    site(scenario, charts)
    assert "colour" in json.dumps(get("", "crd", "levers.lab.example")["spec"])
    assert get("", "namespace", "habits")["metadata"]["labels"]["team"] == "blue"
    assert get("habits", "pulley", "one")
    assert get("", "crd", "wedges.lab.example") is None
    site(scenario, charts).assert_quiet()


@pytest.mark.parametrize("arguments", [["--check"], []])
def test_a_chart_whose_object_exists_is_refused_in_check_mode_too(scenario, arguments):
    kubectl("-nhabits", "apply", "-f-", stdin=json.dumps(config_map("taken", by="hand")))
    run = site(scenario, [packed("third", {"templates/taken.yaml": config_map("taken")})], *arguments, ok=False)
    run.assert_fault("s1", "Addon third", "ConfigMap habits/taken", "cannot be imported", "release-name=third")
    assert get("habits", "configmap", "taken")["data"] == {"by": "hand"}


def test_a_webhook_that_refuses_our_record_is_corrected(scenario):
    def guard(policy, text):
        objects = webhook("guard", policy, ["configmaps"]), config_map("rules", text=text)
        # Until this Deployment is ready, the API server has time to load the webhook.
        return addon("guard", *objects, workload("Deployment", "guard"), namespace="habits")

    run = site(scenario, [guard("Fail", "old")], ok=False, **BRIEFLY)
    assert "guard" in "".join(run.faults)
    run = site(scenario, [guard("Fail", "old")], ok=False, **BRIEFLY)
    run.assert_fault("s1", "Addon guard", "its record", 'webhook "guard.lab.example"')
    assert "update ValidatingWebhookConfiguration guard" in site(scenario, [guard("Ignore", "new")], "--check").output
    site(scenario, [guard("Ignore", "new")])
    assert get("habits", "configmap", "rules")["data"] == {"text": "new"}
    assert "Ignore" in recorded("guard")[0]

    kubectl("patch", HOOKS, "guard", "--patch", json.dumps(webhook("guard", "Fail", ["configmaps"])))
    site(scenario, [])
    assert get("", HOOKS, "guard") is None
    assert "guard" not in [item["data"]["name"] for item in records()]


def test_a_charts_webhook_that_refuses_its_release_is_corrected(scenario):
    files = {
        "templates/hook.yaml": yaml.safe_dump(webhook("gate", "{{ .Values.policy }}", ["configmaps", "secrets"])),
        "templates/web.yaml": workload("Deployment", "gate"),
    }
    site(scenario, [packed("gate", files, values={"policy": "Fail"})], ok=False, **BRIEFLY)
    site(scenario, [packed("gate", files, values={"policy": "Ignore"})])
    assert get("", HOOKS, "gate")["webhooks"][0]["failurePolicy"] == "Ignore"


def test_a_crash_loop_ends_the_wait_and_shows_the_log(scenario):
    crashing = workload("Deployment", "crashing")
    [container] = crashing["spec"]["template"]["spec"]["containers"]
    container["command"] = ["sh", "-c", "echo DATABASE_URL is $((6 * 7)) >&2; exit 3"]
    container["readinessProbe"] = {"exec": {"command": ["false"]}}
    started = time.monotonic()
    run = site(scenario, [addon("crashing", crashing, namespace="habits", timeout=150)], ok=False)
    run.assert_fault("s1", "Addon crashing", "keep crashing", "status 3", "DATABASE_URL is 42")
    assert time.monotonic() - started < 120


def test_a_drain_does_not_wait_for_pods_that_come_back(scenario):
    [agent] = lab.hosts("agent")
    operator = workload("Deployment", "operator")
    placement = {"tolerations": [{"operator": "Exists"}], "nodeSelector": {"kubernetes.io/hostname": agent}}
    operator["spec"]["template"]["spec"].update(placement)
    site(scenario, [addon("operator", operator, namespace="habits")])

    def pods():
        return {pod["metadata"]["uid"] for pod in listed("habits", "pods", "--selector=app=operator")}

    before = pods()
    scenario.playbook("reboot", CONFIRM, f"--limit={agent}", overlay={"all": {"slipway_drain_timeout": 40}})
    assert pods() and not pods() & before
