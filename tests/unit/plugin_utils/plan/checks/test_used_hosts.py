"""Plans for hosts that have other software, and for clusters that 0.2.0 built."""

import base64
import json
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Route, SysctlOverride
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.table import OPTIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.cluster import NEW_DEFAULTS
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.builders import fresh, interface, plan, report, text_of

PROGRAM = {"kind": "file", "entries": {}, "executable": True}


def lone(config=None, **survey):
    return plan({"s1": fresh("s1", **survey)}, {"slipway_config": config})


def provision(found, host="s1"):
    return found.steps[host][Task.PROVISION].spec


def file_of(found, path):
    return next((file.content for file in provision(found).files if file.path.endswith(path)), None)


def test_a_cni_configuration_that_would_win_is_refused_on_a_new_node_and_named_on_an_old_one():
    assert "05-old.conf sorts before" in report(lone(cni_configurations={"05-old.conf": False}))
    assert not lone({"flannel-backend": "none"}, cni_configurations={"05-old.conf": False}).faults
    assert not lone(cni_configurations={"00-multus.conf": True}).faults
    later = plan(builders.changed(builders.cluster("s1"), cni_configurations={"05-old.conf": False}))
    assert (later.faults, later.steps) == ([], {})
    assert "05-old.conf" in later.warnings[0]


def test_one_that_sorts_later_gets_no_pod_before_ours_is_written():
    assert provision(lone(cni_configurations={"87-podman.conflist": False})).reserve_cni
    assert not provision(lone()).reserve_cni


@pytest.mark.parametrize(
    ("held", "source", "called"),
    [
        ([("192.0.2.100", 32), ("192.0.2.11", 24)], "192.0.2.11", "s1"),
        ([("192.0.2.100", 32), ("192.0.2.11", 24)], "192.0.2.100", "192.0.2.100"),
        ([("192.0.2.100", 24), ("192.0.2.11", 24)], "192.0.2.11", "192.0.2.100"),
        ([("192.0.2.100", 32), ("192.0.2.11", 32)], "192.0.2.100", "192.0.2.11"),
    ],
)
@pytest.mark.parametrize("config", [{}, {"flannel-iface": "eth0"}])
def test_a_floating_address_is_not_taken_for_the_nodes(held, source, called, config):
    addresses = [interface("eth0", address, prefix=prefix) for address, prefix in held]
    survey = fresh("s1", addresses=addresses, default_source=source)
    host = builders.host("s1", survey, {"slipway_config": config}, connection_address=called)
    assert assess(builders.request_of([host]), []).nodes[0].ip == "192.0.2.11"


@pytest.mark.parametrize(
    ("survey", "words"),
    [
        ({"routes": [Route("10.42.8.0/24", "tun0")]}, "10.42.8.0/24 on tun0 lies inside cluster-cidr"),
        ({"routes": [Route("10.0.0.0/8", "tun0"), Route("10.42.0.0/24", "cni0")]}, None),
        ({"sysctl_overrides": {"net.ipv4.ip_forward": SysctlOverride("0", "/etc/sysctl.conf")}}, "/etc/sysctl.conf"),
        ({"sysctl_overrides": {"net.ipv4.ip_forward": SysctlOverride("1", "/etc/sysctl.conf")}}, None),
        ({"input_catch_all": "-A INPUT -j REJECT"}, "8472/udp"),
        ({"input_catch_all": "-P INPUT DROP", "firewall": "ufw"}, None),
    ],
)
def test_what_may_collide_is_named(survey, words):
    assert [words in warning for warning in lone(**survey).warnings] == ([True] if words else [])


def test_a_node_that_joins_beside_docker_has_its_own_socket_for_good():
    surveys = {"s1": fresh("s1", other_runtime_installed=True, other_containerd=True)}
    found = plan(surveys)
    for component in ("containerd", "kubelet"):
        assert paths.OWN_CONTAINERD_SOCKET in text_of(found, "s1", component)
        assert "/run/containerd" not in text_of(found, "s1", component)
    built = builders.converged(builders.request(surveys))
    assert plan(builders.changed(built, other_runtime_installed=False, other_containerd=False)).steps == {}


def test_a_node_that_has_joined_keeps_the_usual_socket():
    built = builders.changed(builders.cluster("s1"), other_runtime_installed=True)
    assert plan(built).steps == {}
    assert "remove_node" in report(plan(builders.changed(built, other_containerd=True)))


def of_0_2_0(surveys):
    def old(settings):
        return {key: value for key, value in settings.items() if key not in NEW_DEFAULTS}

    server = surveys["s1"]
    record = replace(server.record, cluster=old(server.record.cluster))
    return builders.changed(surveys, "s1", record=record, cluster=replace(server.cluster, settings=old(record.cluster)))


def test_a_new_cluster_opens_its_inner_ports_to_nodes_alone():
    found = plan({"s1": fresh("s1", firewall="firewalld"), "s2": fresh("s2"), "s3": fresh("s3"), "a1": fresh("a1")})
    assert provision(found).firewall.ports == ["6443/tcp"]
    inner = json.loads(file_of(found, "inner-ports.json"))
    assert inner["ports"] == ["10250/tcp", "2379/tcp", "2380/tcp", "8472/udp"]
    assert inner["servers"] == ["192.0.2.11", "192.0.2.12", "192.0.2.13"]
    assert "--healthz-bind-address=0.0.0.0:10256" in text_of(found, "a1", "kube-proxy")


def test_a_cluster_of_0_2_0_opens_no_port_and_closes_none():
    surveys = {**of_0_2_0(builders.cluster("s1")), "a1": fresh("a1", firewall="ufw")}
    found = plan(surveys)
    assert provision(found, "a1").firewall is None
    assert "--healthz-bind-address=127.0.0.1:10256" in text_of(found, "a1", "kube-proxy")
    assert provision(plan(surveys, {"manage_firewall": True}), "a1").firewall.ports == ["10250/tcp", "8472/udp"]


@pytest.mark.parametrize(("backend", "networkd", "told"), [("host-gw", 1, 1), ("host-gw", 0, 0), ("vxlan", 1, 0)])
def test_networkd_is_told_to_leave_the_pods_routes(backend, networkd, told):
    text = file_of(lone({"flannel-backend": backend}, networkd=bool(networkd)), paths.NETWORKD_FILE)
    assert ("ManageForeignRoutes=no" in (text or "")) == told


@pytest.mark.parametrize(("kernel", "apparmor", "given"), [("7.0.0-9", 1, 1), ("6.8.0-51", 1, 0), ("7.0.0-9", 0, 0)])
def test_a_kernel_that_stacks_labels_gets_a_profile_that_knows(kernel, apparmor, given):
    found = lone(apparmor=bool(apparmor), resources=builders.resources(kernel=kernel))
    rule = 'signal peer="cri-containerd.apparmor.d//&unconfined",'
    assert (rule in (file_of(found, paths.APPARMOR_FILE) or "")) == given


def test_missing_kernel_modules_are_installed_where_a_package_has_them():
    machine = builders.resources(missing_modules=["br_netfilter", "nft_compat"])
    assert "has no module br_netfilter" in report(lone(resources=machine))
    found = lone(resources=machine, package_manager="dnf", lacking_packages={"kernel_modules": "kernel-modules-extra"})
    assert "kernel_modules" in provision(found).packages


def test_a_host_without_a_known_package_manager_learns_early_what_it_lacks():
    assert "Install what Debian calls haproxy" in report(
        lone(package_manager="", lacking_packages={"haproxy": "haproxy"})
    )
    assert not lone(package_manager="", lacking_packages={"rclone": "rclone"}).faults


def test_the_kubelets_directory_can_be_chosen_once():
    def at(directory):
        return {"slipway_config": {"kubelet-arg": [f"root-dir={directory}"]}}

    assert plan(builders.cluster("s1"), at("/var/lib/kubelet/")).faults == []
    assert "cannot become /srv/kubelet" in report(plan(builders.cluster("s1"), at("/srv/kubelet")))
    assert builders.cluster("s1", variables=at("/srv/kubelet"))["s1"].record.kubelet_dir == "/srv/kubelet"
    for directory in ("/srv", "/", "kubelet", "/var/lib/slipway"):
        assert "root-dir" in report(plan(builders.fresh_hosts("s1"), at(directory)))
    used = fresh("s1", listings={"/data": {"kind": "directory", "entries": {"photos": [1, 1]}}})
    assert "already holds photos" in report(plan({"s1": used}, at("/data")))


def test_the_kubelets_own_provider_arguments_win_and_its_gate_reaches_the_check():
    directory, gate = "/var/lib/rancher/credentialprovider/bin", "KubeletServiceAccountTokenForCredentialProviders"
    files = dict.fromkeys(("/etc/mine.yaml", "/var/lib/rancher/credentialprovider/config.yaml"), builders.file(""))
    arguments = ["image-credential-provider-config=/etc/mine.yaml", f"feature-gates={gate}=true"]
    found = lone({"kubelet-arg": arguments}, files=files, listings={directory: {"kind": "directory", "entries": {}}})
    assert "credentialprovider/config.yaml" not in text_of(found, "s1", "kubelet")
    call = found.steps["s1"][Task.CREDENTIAL_PROVIDERS].spec.arguments
    assert (call["config"], call["feature_gates"]) == ("/etc/mine.yaml", {gate: True})


def test_thresholds_that_an_argument_drops_are_named():
    [warning] = lone({"kubelet-arg": ["eviction-hard=memory.available<250Mi"]}).warnings
    assert warning.endswith("Add imagefs.available<5%,nodefs.available<5%.")
    assert not lone(
        {"kubelet-arg": ["eviction-hard=memory.available<1Gi,imagefs.available<1,nodefs.available<1"]}
    ).warnings


@pytest.mark.parametrize(("period", "dbus", "warns"), [("30s", 0, 1), ('"1m"', 0, 1), ("0s", 0, 0), ("30s", 1, 0)])
def test_a_graceful_shutdown_needs_dbus(period, dbus, warns):
    files = {"/etc/k.yaml": builders.file(f"shutdownGracePeriod: {period}\nmaxPods: 50\n")}
    assert len(lone({"kubelet-arg": ["config=/etc/k.yaml"]}, files=files, dbus=bool(dbus)).warnings) == warns


def test_a_time_zone_must_be_one_that_the_host_knows():
    def found(zone):
        config = {"etcd-snapshot-schedule-cron": f"TZ={zone} 0 3 * * *"}
        return lone(config, listings={"/usr/share/zoneinfo/Europe/Oslo": PROGRAM}).faults

    assert [bool(found(zone)) for zone in ("Europe/Oslo", "UTC", "Nope/Zone")] == [False, False, True]


def test_node_ports_may_start_at_0():
    assert "--service-node-port-range=1-32767" in text_of(
        lone({"service-node-port-range": "0-32767"}), "s1", "kube-apiserver"
    )


def test_the_buckets_ca_may_be_base64():
    pem = x509.authority("site", x509.new_key())
    config = {"etcd-s3": True, "etcd-s3-bucket": "b", "etcd-s3-endpoint-ca": base64.b64encode(pem.encode()).decode()}
    variables = {"slipway_config": config, "slipway_backup_passphrase": "a long enough passphrase"}
    assert json.dumps(pem) in text_of(plan(builders.fresh_hosts("s1"), variables), "s1", "snapshot")
    assert "neither an absolute path" in report(lone({"etcd-s3-endpoint-ca": "ca.crt"}))


@pytest.mark.parametrize(
    ("configs", "outcome"),
    [
        ({"r.example": {"insecure_skip_verify": True}}, "warning"),
        ({"r.example": {}, "tls": {"insecure_skip_verify": True}}, "warning"),
        ({"r.example": {"username": "me", "password": "hunter22"}}, "fault"),
        ({"r.example": {"atuh": {"username": "me"}}}, "fault"),
        ({"r.example": None, "auth": {"username": "me"}}, "fault"),
    ],
)
def test_a_stray_key_among_the_registries_is_passed_over_unless_it_holds_a_login(configs, outcome):
    found = plan(builders.fresh_hosts("s1"), {"slipway_registries": {"configs": configs}})
    assert (len(found.warnings), len(found.faults)) == ((1, 0) if outcome == "warning" else (0, 1))


def test_an_option_that_does_no_harm_when_left_out_only_warns():
    for option in [each for each in OPTIONS if each.status == "ignored"]:
        found = lone({option.name: {"bool": True, "count": 9345}.get(option.type, "some")})
        assert (found.faults, found.steps) == ([], lone().steps)
        assert [f"{option.name} has no effect" in warning for warning in found.warnings] == [True]
