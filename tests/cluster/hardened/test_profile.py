"""The hardened profile: from the first install, switched off, and switched on again."""

import base64
import json
import re
import subprocess

import pytest
import yaml
from cluster.harness import addons, cis, lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.waiting import until
from kubernetes.client import ApiException

AUDIT_LOG = f"{lab.DATA}/server/logs/audit.log"
CANARY = "canary-5d1e07c3b9a2"
FIND_PODS, EXEMPT = (line.split() for line in re.findall(r"^    (kubectl label .*)", cis.PAGE, re.MULTILINE))


@pytest.fixture
def server():
    return lab.hosts("server")[0]


def create_root_pod(kube, namespace, name, **options):
    until("a service account", lambda: kube.core.read_namespaced_service_account("default", namespace))
    return kube.core.create_namespaced_pod(namespace, workload.web_pod(name, lab.hosts("server")[0]), **options)


def assert_root_pod_is_refused(kube):
    with pytest.raises(ApiException, match=r"violates PodSecurity .+restricted"):
        create_root_pod(kube, "default", "refused", dry_run="All")


def kubelets_protect(kube):
    answers = (addons.kubectl("get", f"--raw=/api/v1/nodes/{name}/proxy/configz") for name in kube.nodes())
    return {json.loads(answer)["kubeletconfig"].get("protectKernelDefaults", False) for answer in answers}


def test_dns_the_addons_job_and_verify_work(scenario, server):
    assert not scenario.first_run.warnings_but_for_versions
    assert probes.dns_answers(server)
    started = addons.listed("kube-system", "events", "--field-selector=reason=Started")
    assert any(event["involvedObject"]["name"].startswith("slipway-addon-cluster-dns") for event in started)
    scenario.playbook("verify")


def test_the_controls_that_fail_are_those_that_the_manual_lists():
    assert cis.failing() == cis.listed(cis.BY_SETTING, cis.BY_DESIGN)


def test_a_root_pod_needs_a_labelled_namespace(kube):
    assert_root_pod_is_refused(kube)
    kube.core.create_namespace({"metadata": {"name": "monitoring"}})
    addons.kubectl(*EXEMPT[1:])
    create_root_pod(kube, "monitoring", "admitted", dry_run="All")


def test_the_audit_log_names_secrets_and_holds_none(kube, server):
    kube.core.create_namespaced_secret("default", {"metadata": {"name": "kept"}, "stringData": {"word": CANARY}})
    kube.core.read_namespaced_secret("kept", "default")
    kube.core.create_namespaced_config_map("default", {"metadata": {"name": "plain"}, "data": {"word": CANARY}})
    text = until("the last request", lambda: '"name":"plain"' in (found := lab.read(server, AUDIT_LOG)) and found)
    events = [json.loads(line) for line in text.split("\n")[:-1]]
    assert [event["verb"] for event in events if event.get("objectRef", {}).get("name") == "kept"] == ["create", "get"]
    assert CANARY not in text
    assert base64.b64encode(CANARY.encode()).decode() not in text
    with_bodies = {event["objectRef"].get("apiGroup") for event in events if event["level"] != "Metadata"}
    assert with_bodies == {"rbac.authorization.k8s.io"}
    assert not any(event["requestURI"].startswith("/readyz") for event in events)
    assert lab.ssh(server, f"stat -c '%U %a' {AUDIT_LOG}").strip() == "root 600"


def test_a_second_run_is_quiet(scenario):
    scenario.site().assert_quiet()


def test_a_kubelet_that_protects_the_kernel_starts_after_a_power_cut(server):
    lab.command("stop", server)
    lab.command("start", server)
    kube = Kube()
    kube.await_boot(server)
    assert until("the kubelets' settings", lambda: kubelets_protect(kube)) == {True}


def test_switched_off_it_is_a_default_cluster(scenario, server):
    run = scenario.site(overlay={"all": {"slipway_hardened": False}})
    assert "turns off its audit log" in " ".join(run.output.split())
    kube = Kube()
    assert cis.failing() == cis.listed(cis.HARDENED, cis.BY_SETTING, cis.BY_DESIGN)
    assert kubelets_protect(kube) == {False}
    assert "kernel.panic" not in lab.read(server, "/etc/sysctl.d/zz-slipway.conf")
    create_root_pod(kube, "default", "earlier")
    until("the pod", lambda: kube.core.read_namespaced_pod("earlier", "default").status.phase == "Running")
    assert "earlier: " in subprocess.run(FIND_PODS, capture_output=True, text=True, check=True, timeout=60).stderr


def test_switched_on_with_the_manuals_settings_it_leaves_pods_running(scenario, kube):
    processes, containers = lab.pids(), kube.containers("default")
    settings = yaml.safe_load(re.search(r"```yaml\n(.*?)```", cis.section(cis.BY_SETTING), re.DOTALL)[1])
    run = scenario.site(overlay={"all": settings})
    assert len(run.warnings) == 1
    assert "refuses new pods" in " ".join(run.output.split())
    restarted = {component for _, component in lab.restarted(processes)}
    assert restarted == {cis.API, cis.MANAGER, cis.SCHEDULER, cis.KUBELET}
    kube = Kube()
    assert kube.containers("default") == containers
    assert_root_pod_is_refused(kube)
    assert kubelets_protect(kube) == {True}
    assert cis.failing() == cis.listed(cis.BY_DESIGN)
