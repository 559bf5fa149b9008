"""Each of the inventory's settings has its effect."""

import ipaddress

import yaml
from cluster.harness import lab, probes, workload

SERVER, A1 = lab.address("s1"), lab.address("a1")
INGRESS = "node-role.kubernetes.io/ingress"
MAIN_KUBECONFIG = {
    "apiVersion": "v1",
    "kind": "Config",
    "current-context": "default",
    "clusters": [{"name": "default", "cluster": {"server": "https://other.example:6443"}}],
    "users": [{"name": "default", "user": {"token": "theirs"}}],
    "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
}


def test_bare_addresses_become_nodes_with_their_host_names(scenario, kube):
    assert {"s1", "a1", "a2"} <= kube.ready_nodes()
    assert probes.dns_answers("s1")
    assert "Traefik" in scenario.first_run.output
    assert lab.ssh("s1", "stat -c '%U %a' /srv/deploy/.kube/config").strip() == "deploy 600"


def test_workloads_run(kube):
    workload.check(kube)


def test_host_gw_routes_pods_without_a_tunnel(kube):
    pods = ipaddress.ip_network(kube.nodes()["a1"].spec.pod_cidr)
    assert f"via {A1} dev eth0" in lab.ssh("s1", f"ip route get {pods[2]}")
    assert lab.ssh("s1", "ip link show type vxlan") == ""


def test_the_external_address_is_published(kube):
    addresses = {item.type: item.address for item in kube.nodes()["a1"].status.addresses}
    assert addresses == {"InternalIP": A1, "ExternalIP": lab.second_address("a1"), "Hostname": "a1"}


def test_the_external_runtime_runs_the_pods_in_place_of_ours(kube):
    assert "containerd" not in lab.units("a2", "MainPID")
    assert not lab.exists("a2", "/opt/slipway/containerd")
    with workload.web_pods(kube, ["a2"]) as (namespace, _):
        ((_, container, _),) = kube.containers(namespace)
        assert container.removeprefix("containerd://") in lab.ssh("a2", "/usr/bin/ctr --namespace=k8s.io tasks list")


def test_log_sends_the_components_to_a_private_file():
    assert "kubelet" in lab.read("a1", "/var/log/k3s.log")
    assert lab.ssh("a1", "stat -c %a /var/log/k3s.log").strip() == "600"
    assert lab.ssh("a1", "journalctl --quiet --identifier=slipway-kubelet") == ""


def test_the_snapshot_schedule_becomes_a_timer_whose_service_works():
    assert "*-*-* 00,06,12,18:15:00" in lab.ssh("s1", "systemctl show --property=TimersCalendar slipway-snapshot.timer")
    assert lab.succeeds("s1", "systemctl is-active slipway-snapshot.timer")
    lab.ssh("s1", "systemctl start slipway-snapshot.service")
    archive = lab.ssh("s1", f"ls {lab.DATA}/server/db/snapshots/etcd-snapshot-s1-*").split()[-1]
    assert lab.ssh("s1", f"stat -c %a {archive}").strip() == "600"
    assert {"etcd.db", "pki/ca.key", "pki/encryption.json"} <= set(lab.ssh("s1", f"tar -tf {archive}").split())
    assert lab.succeeds("s1", f"tar -xOf {archive} etcd.db | grep -qaF /registry/minions/a2")


def test_labels_and_taints_are_reconciled_and_those_of_others_stay(scenario, kube):
    def marks():
        node = kube.nodes()["a1"]
        labels = {key: value for key, value in node.metadata.labels.items() if key in (INGRESS, "tier", "owner")}
        return labels, {taint.key: taint.value for taint in node.spec.taints or ()}

    def configure(text):
        scenario.site(f"--limit={A1}", overlay={A1: {"agent_config_yaml": text}})

    processes = lab.pids()
    kube.core.patch_node("a1", {"metadata": {"labels": {"owner": "someone"}}})
    original = ({INGRESS: "true", "tier": "gold", "owner": "someone"}, {"dedicated": "ingress"})
    assert marks() == original

    configure("node-label: [tier=silver]\nnode-taint: dedicated=batch:PreferNoSchedule\n")
    assert marks() == ({"tier": "silver", "owner": "someone"}, {"dedicated": "batch"})
    configure("")
    assert marks() == ({"owner": "someone"}, {})
    scenario.site()
    assert marks() == original
    assert not lab.restarted(processes)


def test_a_changed_range_is_refused_with_both_values(scenario):
    processes = lab.pids()
    run = scenario.site(overlay={SERVER: {"slipway_host_config": {"cluster-cidr": "10.60.0.0/16"}}}, ok=False)
    run.assert_fault(SERVER, "cluster-cidr", "10.42.0.0/16", "10.60.0.0/16")
    assert not run.changed
    assert not lab.restarted(processes)


def test_an_unclosed_quote_names_its_variable(scenario):
    overlay = {SERVER: {"extra_server_args": "--etcd-snapshot-schedule-cron '15 */6 * * *"}}
    scenario.site(overlay=overlay, ok=False).assert_fault(SERVER, "extra_server_args", "quot")


def test_the_controllers_own_kubeconfig_is_left_alone_or_merged_into(scenario, tmp_path):
    main = tmp_path / ".kube/config"
    main.parent.mkdir()
    main.write_text(yaml.safe_dump(MAIN_KUBECONFIG))

    def export(path):
        place = {"environment": {"HOME": str(tmp_path)}, "directory": tmp_path}
        scenario.site("--tags=kubeconfig", overlay={SERVER: {"kubeconfig": path}}, **place)

    def nodes(*choice):
        return lab.command("exec", "--", "kubectl", *choice, "get", "nodes").stdout

    export("./out/lab.yaml")
    assert main.read_text() == yaml.safe_dump(MAIN_KUBECONFIG)
    assert "a2" in nodes(f"--kubeconfig={tmp_path}/out/lab.yaml")

    export("~/.kube/config.new")
    merged = yaml.safe_load(main.read_text())
    assert merged["current-context"] == "default"
    assert all(MAIN_KUBECONFIG[section][0] in merged[section] for section in ("clusters", "users", "contexts"))
    assert "a2" in nodes(f"--kubeconfig={main}", "--context=k3s-ansible")
