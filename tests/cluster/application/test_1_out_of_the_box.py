"""The manifests that a k3s user has, with no option set, seen from outside the cluster."""

import subprocess

import pytest
from cluster.harness import application as app
from cluster.harness import lab
from cluster.harness.addons import get, kubectl, listed
from cluster.harness.waiting import until

HOST = "shop.example"
NO_IMAGE = "metrics-server is not running"


def nodes():
    return {lab.address(host) for host in lab.hosts()}


def test_a_service_and_an_ingress_serve_the_page_on_every_node(tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}".split()
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    secret = {"tls.key": key.read_text(), "tls.crt": certificate.read_text()}
    app.apply(
        app.thing("Secret", "shop", type="kubernetes.io/tls", stringData=secret),
        app.deployment("web", "a1"),
        app.balancer("web", 8000),
        app.ingress("web", HOST, 8000, "shop"),
        app.stateful_set("db", "a2"),
    )
    app.await_addresses("web", nodes())
    app.await_addresses("web", nodes(), kind="ingress")
    assert get("default", "ingress", "web")["spec"]["ingressClassName"] == "traefik"
    for address in nodes():
        app.await_page("web", address, 8000)
        app.await_page("web", address, 80, host=HOST)
        app.await_page("web", address, 443, host=HOST, context=app.trusting(secret["tls.crt"]))
    assert app.page(lab.address("s1"), 80, host="other.example") == "404 page not found"


def test_a_volume_belongs_to_the_pods_group_and_outlives_its_pod():
    app.await_starts("db", 1)
    directory = app.directory_of("db")
    assert directory.startswith(f"{lab.DATA}/storage/pvc-")
    assert lab.ssh("a2", f"stat -c %u:%g {directory}/starts; stat -c %a {lab.DATA}/storage").split() == [
        "1000:2000",
        "700",
    ]
    app.delete("pod/db-0")
    app.await_starts("db", 2)


def test_a_volume_and_the_addresses_outlive_a_reboot(kube):
    with lab.powered_off("a2"):
        pass
    kube.await_boot("a2")
    app.await_starts("db", 3)
    app.await_page("web", lab.address("a2"), 8000)


def test_deleting_the_claim_frees_the_directory():
    directory = app.directory_of("db")
    app.delete("statefulset/db", "persistentvolumeclaim/data-db-0")
    until("the volume to go", lambda: not listed("", "persistentvolumes"))
    assert not lab.exists("a2", directory)
    assert lab.ssh("a2", f"ls -A {lab.DATA}/storage {lab.DATA}/volume-records | grep -c pvc- || :").strip() == "0"


@pytest.mark.metrics_image(False)
def test_a_missing_image_warns_once_and_breaks_nothing(scenario):
    [warning] = scenario.first_run.warnings_but_for_versions
    assert NO_IMAGE in warning and "cannot pull" in warning
    run = scenario.site()
    run.assert_quiet()
    assert max(run.calls.values()) <= 5
    assert not get("", "apiservice", "v1beta1.metrics.k8s.io")
    kubectl("api-resources")
    status = scenario.playbook("status")
    assert [NO_IMAGE in warning for warning in status.warnings] == [True]
    states = {each["name"]: each["state"] for each in status.data["slipway_status"]["packaged"]}
    assert states == {**dict.fromkeys(states, "running"), "metrics-server": "no image"}


def test_verify_tries_each_part_and_leaves_nothing(scenario):
    run = scenario.playbook("verify")
    assert "These work too: a LoadBalancer Service, a volume, an Ingress" in run.output
    assert [NO_IMAGE in warning for warning in run.warnings] == ([] if app.has_metrics_image() else [True])
    assert not [each for each in listed("", "namespaces") if "verify" in each["metadata"]["name"]]
    until("its volume to go", lambda: not listed("", "persistentvolumes"))


@pytest.mark.metrics_image(True)
def test_an_autoscaler_scales_up_under_load(scenario):
    until("the nodes' metrics", lambda: len(kubectl("top", "nodes", "--no-headers").splitlines()) == 3, 120, pause=2)
    load = {"requests": {"cpu": "50m"}, "limits": {"cpu": "100m"}}
    with app.applied(app.deployment("busy", script="while :; do :; done", resources=load)):
        kubectl("autoscale", "deployment/busy", "--cpu-percent=50", "--max=3")
        until("more pods", lambda: get("default", "deployment", "busy")["spec"]["replicas"] == 3, 180, pause=2)
        assert "busy-" in kubectl("top", "pods")
        app.delete("horizontalpodautoscaler/busy")
    assert "the nodes' metrics" in scenario.playbook("verify").output
