"""Charts, crashes and drains behave as Helm 3 and kubectl do."""

import json
import time

import pytest
from cluster.harness import lab
from cluster.harness.addons import (
    addon,
    config_map,
    custom,
    definition,
    get,
    kubectl,
    listed,
    packed,
    site,
    thing,
    workload,
)
from cluster.harness.scenario import CONFIRM

pytestmark = pytest.mark.full

PASSWORD = "printed-by-a-pod-7316"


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
    charts = [first, packed("second", files, namespace="habits")]
    site(scenario, charts)
    assert "colour" in json.dumps(get("", "crd", "levers.lab.example")["spec"])
    assert get("", "namespace", "habits")["metadata"]["labels"]["team"] == "blue"
    assert get("habits", "pulley", "one")
    assert get("", "crd", "wedges.lab.example") is None
    site(scenario, charts).assert_quiet()


@pytest.mark.parametrize("arguments", [["--check"], []])
def test_a_chart_whose_object_exists_is_refused_in_check_mode_too(scenario, arguments):
    kubectl("-nhabits", "apply", "-f-", stdin=json.dumps(config_map("taken", by="hand")))
    run = site(
        scenario,
        [packed("third", {"templates/taken.yaml": config_map("taken")}, namespace="habits")],
        *arguments,
        ok=False,
    )
    run.assert_fault("s1", "Addon third", "ConfigMap habits/taken", "cannot be imported", "release-name=third")
    assert get("habits", "configmap", "taken")["data"] == {"by": "hand"}


def test_check_mode_checks_a_chart_on_a_server_that_has_no_helm_yet(scenario):
    [server] = lab.hosts("server")
    lab.ssh(server, "rm -r /opt/slipway/helm")
    before = lab.ssh(server, "ls -A /opt/slipway")
    run = site(
        scenario,
        [packed("third", {"templates/taken.yaml": config_map("taken")}, namespace="habits")],
        "--check",
        ok=False,
    )
    run.assert_fault(server, "Addon third", "cannot be imported")
    assert lab.ssh(server, "ls -A /opt/slipway") == before


def test_a_crash_loop_ends_the_wait_and_shows_the_log_without_secrets(scenario):
    def crashing(name, script):
        deployment = workload("Deployment", name)
        [container] = deployment["spec"]["template"]["spec"]["containers"]
        container.update(command=["sh", "-c", script], envFrom=[{"secretRef": {"name": "login"}}])
        container["readinessProbe"] = {"exec": {"command": ["false"]}}
        return deployment

    objects = (
        thing("Secret", "login", stringData={"PASSWORD": PASSWORD}),
        crashing("failing", "echo port $((6 * 7)) refuses $PASSWORD >&2; exit 3"),
        crashing("ending", "echo usage: give $((1 + 1)) arguments"),
    )
    started = time.monotonic()
    run = site(scenario, [addon("crashing", *objects, namespace="habits", timeout=300)], ok=False)
    run.assert_fault("s1", "Addon crashing", "keep crashing", "status 3", "port 42 refuses", "give 2 arguments")
    assert time.monotonic() - started < 150
    assert PASSWORD not in run.output


def test_a_drain_does_not_wait_for_pods_that_come_back(scenario, kube):
    [agent] = lab.hosts("agent")
    operator = workload("Deployment", "operator")
    placement = {"tolerations": [{"operator": "Exists"}], "nodeSelector": {"kubernetes.io/hostname": agent}}
    operator["spec"]["template"]["spec"].update(placement)
    site(scenario, [addon("operator", operator, namespace="habits")])
    removal = CONFIRM, f"--extra-vars=slipway_remove={agent}"
    scenario.playbook("remove_node", *removal, overlay={"all": {"slipway_drain_timeout": 40}})
    placed = [event["message"] for event in listed("habits", "events", "--field-selector=reason=Scheduled")]
    assert len([text for text in placed if "habits/operator-" in text]) > 1
    scenario.site()
    assert kube.ready_nodes() == set(lab.hosts())
    kubectl("delete", "namespace/habits", "crd/levers.lab.example", "crd/pulleys.lab.example", "--wait=false")
