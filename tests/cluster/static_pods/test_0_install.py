"""The checks of the scenario install, and the patches that the install was given."""

import pytest
from cluster.harness import lab
from cluster.install import test_0_bare_hosts as bare
from cluster.install import test_1_first_run as first
from cluster.install import test_2_later_runs as later
from cluster.static_pods import pods
from cluster.upgrade import test_0_before as before_upgrade
from kubernetes import client

test_the_mirror_has_the_first_versions = before_upgrade.test_the_mirror_has_the_versions_to_start_from


@pytest.mark.before_converge
def test_check_mode_applies_the_patches_on_bare_hosts_and_leaves_nothing(scenario):
    pods.give_audit_policy("s1")
    bare.test_check_mode_shows_the_plan_and_writes_nothing(scenario)


test_nodes_are_ready = first.test_nodes_are_ready_and_dns_answers_at_once
test_the_install_is_frugal = first.test_the_install_is_frugal_and_ends_with_a_summary
test_workloads_run = first.test_workloads_run
test_kubectl_works = first.test_kubectl_works_for_root_on_the_server
test_arguments_arrive_byte_for_byte = first.test_arguments_arrive_byte_for_byte
test_repeated_arguments_keep_their_order = first.test_repeated_arguments_keep_their_order
test_certificates_pass_strict_verification = first.test_certificates_pass_strict_verification
test_serving_certificates = first.test_a_node_gets_a_serving_certificate_only_for_its_own_names


def test_the_control_plane_runs_from_official_images_that_are_pinned(kube):
    images = {pod.spec.containers[0].image for pod in pods.mirrored("s1").values()}
    assert images == {"registry.k8s.io/etcd:3.5.16-0", *(f"registry.k8s.io/{n}:v1.33.4" for n in pods.COMPONENTS[1:])}
    pinned = "images list --quiet 'labels.\"io.cri-containerd.pinned\"==pinned'"
    assert images <= set(lab.ssh("s1", f"/opt/slipway/containerd/*/ctr --namespace=k8s.io {pinned}").split())
    assert "ready to serve client requests" in lab.ssh("s1", "journalctl --unit=slipway-etcd")


def test_the_pod_reads_and_writes_the_files_that_arguments_name():
    assert '"resource":"namespaces"' in lab.read("s1", "/var/log/api/audit.log")


def test_a_patch_of_each_type_and_for_each_kind_of_target_has_its_effect(kube):
    running = pods.mirrored("s1")
    assert ("GOGC", "150") in [(each.name, each.value) for each in running["kube-apiserver-s1"].spec.containers[0].env]
    assert running["etcd-s1"].metadata.annotations["patched"] == "by merge"
    assert lab.flag("s1", "kube-controller-manager", "kube-api-burst") == ["123"]
    assert {node.status.capacity["pods"] for node in kube.nodes().values()} == {"77"}
    coredns = client.AppsV1Api(kube.client).read_namespaced_deployment("coredns", "kube-system")
    assert coredns.spec.revision_history_limit == 3


test_a_second_run_is_quiet = later.test_a_second_run_is_quiet_and_shows_command_lines_with_v


def test_bad_patches_are_refused_before_any_change(scenario, tmp_path):
    (tmp_path / "etcd.yaml").write_text("spec: [unclosed\n")
    (tmp_path / "kube-scheduler+json.yaml").write_text("- {op: remove, path: /spec/nothing}\n")
    run = scenario.site(overlay={"all": {"slipway_patches": str(tmp_path)}}, ok=False)
    run.assert_fault("s1", "etcd.yaml, line")
    run.assert_fault("s1", "kube-scheduler+json.yaml", "/spec/nothing")
    assert not run.changed


def test_an_image_that_cannot_be_pulled_stops_nothing(scenario, tmp_path):
    image = f"{lab.REGISTRY}/etcd:none"
    (tmp_path / "etcd.yaml").write_text(f"spec: {{containers: [{{name: etcd, image: '{image}'}}]}}\n")
    processes = lab.pids()
    run = scenario.site("--limit=s1", overlay={"all": {"slipway_patches": str(tmp_path)}}, ok=False)
    run.assert_fault("s1", f"Cannot pull {image}", "containerd said")
    assert not lab.restarted(processes)
