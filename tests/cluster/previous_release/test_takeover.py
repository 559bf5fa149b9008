"""0.2.0 makes a cluster, a snapshot and a bundle. Today's code then works with each, from the same inventory."""

import base64
import json
import re

import pytest
from cluster.harness import addons, lab, probes
from cluster.harness import application as app
from cluster.harness.addons import get, kubectl, listed, uids
from cluster.harness.kube import Kube, exported
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from kubernetes.client import ApiException
from unit.support.policies import policy

# All that the first run may restart. Operators plan by the changelog, so it has to name each.
MAY_RESTART = {"sync", "upkeep", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

CHART = {
    "templates/web.yaml": addons.workload("Deployment", "web"),
    "templates/page.yaml": addons.config_map("page", greeting="{{ .Values.greeting }}"),
}


def publish_chart():
    lab.publish("cafe/cafe-1.0.0.tgz", addons.chart("cafe", "1.0.0", CHART))
    entry = {"apiVersion": "v2", "name": "cafe", "version": "1.0.0", "urls": ["cafe-1.0.0.tgz"]}
    lab.publish("cafe/index.yaml", json.dumps({"apiVersion": "v1", "entries": {"cafe": [entry]}}).encode())


def pods():
    return {
        (pod["metadata"]["name"], pod["metadata"]["uid"], status.get("containerID"), status["restartCount"])
        for pod in listed("", "pods", "--all-namespaces")
        for status in pod["status"]["containerStatuses"]
    }


def container_processes(host):
    """The API hears of a restarted container a moment late. The runtime knows at once."""
    return sorted(lab.ssh(host, "/opt/slipway/containerd/*/ctr --namespace=k8s.io tasks list").splitlines())


def helm_revisions():
    return {item["metadata"]["name"]: item["metadata"]["uid"] for item in listed("cafe", "secrets", "-lowner=helm")}


def workloads():
    return {"pods": pods(), "processes": lab.each(container_processes), "Helm revisions": helm_revisions()}


def keys(data, path=""):
    """Every key of nested data, as a dotted path."""
    if isinstance(data, list):
        return {key for item in data for key in keys(item, path)}
    if isinstance(data, dict):
        return {key for name, item in data.items() for key in (f"{path}{name}", *keys(item, f"{path}{name}."))}
    return set()


def assert_keys_are_kept(published, run, name):
    assert keys(published[name]) <= keys(run.data[name])


def assert_works():
    assert Kube().ready_nodes() == set(lab.hosts())
    until("DNS", lambda: probes.dns_answers("a1"))
    assert get("default", "configmap", "note")["data"] == {"text": "from a manifest"}
    assert get("cafe", "configmap", "page")["data"] == {"greeting": "good-morning"}
    assert get("cafe", "deployment", "web")["status"]["availableReplicas"] == 1


def test_the_changelog_names_what_may_restart():
    newest = re.split(r"^## ", (lab.ROOT / "CHANGELOG.md").read_text(), flags=re.M)[1]
    assert [name for name in MAY_RESTART if f"`slipway-{name}`" not in newest] == []


def test_the_old_release_makes_a_cluster_a_snapshot_and_a_bundle(scenario, old, bundle, published):
    assert not scenario.converged, "This scenario starts from fresh hosts."
    publish_chart()
    published.update(old.run("site").data)
    secret = addons.thing("Secret", "kept", stringData={"value": "precious"})
    for one in (addons.workload("DaemonSet", "everywhere"), secret):
        kubectl("create", "--filename=-", stdin=json.dumps(one))
    old.run("bundle", slipway_airgap_dir=str(bundle))
    kubectl("rollout", "status", "daemonset/everywhere", "--timeout=50s")
    assert_works()
    snapshot = old.run("snapshot", slipway_snapshot_fetch=str(bundle.parent))
    published["slipway_saved_snapshot"] = snapshot.data["slipway_saved_snapshot"]
    published["slipway_status"] = old.run("status").data["slipway_status"]

    assert {pod["spec"]["nodeName"] for pod in listed("default", "pods")} == set(lab.hosts())
    assert len(helm_revisions()) == 1


def test_check_mode_works_and_touches_nothing(today):
    def own_files(host):
        return lab.files(host, f"/etc /opt {lab.DATA}/config {lab.DATA}/components")

    processes, before, files = lab.pids(), workloads(), lab.each(own_files)
    today.run("site", "--check", "--diff")
    assert not lab.restarted(processes)
    assert workloads() == before
    assert lab.each(own_files) == files


def test_the_first_run_restarts_only_what_the_changelog_names_and_the_second_is_quiet(today, published):
    processes, before = lab.pids(), workloads()
    first = today.run("site")
    assert {(host, name) for host, name in lab.restarted(processes) if name not in MAY_RESTART} == set()
    assert processes.keys() <= lab.pids().keys()
    assert workloads() == before
    assert_keys_are_kept(published, first, "slipway_result")

    processes = lab.pids()
    today.run("site").assert_quiet()
    assert not lab.restarted(processes)
    assert workloads() == before


def test_status_verify_and_snapshot_work_and_publish_what_they_did(today, published):
    status = today.run("status")
    nodes = status.data["slipway_status"]["nodes"]
    assert {node["name"]: node["ready"] for node in nodes} == dict.fromkeys(lab.hosts(), True)
    assert_keys_are_kept(published, status, "slipway_status")
    assert "The cluster works" in today.run("verify").output
    fetched_to = published["slipway_saved_snapshot"]["fetched"].rpartition("/")[0]
    assert_keys_are_kept(published, today.run("snapshot", slipway_snapshot_fetch=fetched_to), "slipway_saved_snapshot")


def test_the_old_releases_addons_are_pruned_when_they_leave_the_list(today):
    today.run("site", "--tags=addons", slipway_addons=[])
    assert "ConfigMap/note" not in uids("default", "configmaps")
    assert uids("cafe", "configmaps,deployments").keys() == {"ConfigMap/kube-root-ca.crt"}
    assert not helm_revisions()


def test_it_gains_the_packaged_components_only_when_they_are_asked_for(today):
    app.apply(app.deployment("web"), app.balancer("web", 8000))
    today.run("site", slipway_addons=[]).assert_quiet()
    assert not listed("", "storageclasses,ingressclasses") and not app.addresses("web")
    today.run("site", slipway_addons=[], slipway_packaged=["servicelb", "local-storage"])
    app.await_page("web", lab.address("s1"), 8000)
    today.run("site", slipway_addons=[]).assert_quiet()
    assert uids("", "storageclasses,ingressclasses").keys() == {"StorageClass/local-path"}


def test_it_enforces_network_policy_only_when_that_is_asked_for(today):
    app.apply(policy("default", "deny", {"matchLabels": {"app": "web"}}, ingress=[]))
    assert "they are not enforced" in today.run("status").output
    assert app.page(lab.address("s1"), 8000) == "web"
    today.run("site", slipway_addons=[], slipway_packaged=["servicelb", "local-storage", "network-policy"])
    until(
        "the pod to be isolated",
        lambda: any(lab.each(lambda host: lab.succeeds(host, "nft list table inet slipway")).values()),
    )
    with pytest.raises(TimeoutError):
        app.page(lab.address("a1"), 8000)
    app.delete("networkpolicy/deny")
    app.await_page("web", lab.address("a1"), 8000)


def test_its_kubeconfig_works_until_the_administrators_are_rotated(today):
    old = Kube()
    assert "extensions" not in exported()["clusters"][0]["cluster"] and old.nodes()
    today.run("rotate", CONFIRM, slipway_rotate="admins", slipway_addons=[])
    with pytest.raises(ApiException, match="Forbidden"):
        old.nodes()
    assert Kube().nodes()


def test_the_old_snapshot_restores(today, published):
    kubectl("delete", "secret/kept")
    kubectl("create", "configmap", "later")
    today.run("restore", CONFIRM, slipway_snapshot=published["slipway_saved_snapshot"]["fetched"])
    assert_works()
    assert base64.b64decode(get("default", "secret", "kept")["data"]["value"]) == b"precious"
    assert not get("default", "configmap", "later") and not listed("", "storageclasses")


def test_the_old_bundle_installs_without_mirror_and_registry(today, bundle):
    lab.add_blank(*lab.hosts())
    lab.KUBECONFIG.unlink()
    with lab.switched_off("mirror", "registry"):
        today.run("site", slipway_airgap_dir=str(bundle))
        assert_works()
