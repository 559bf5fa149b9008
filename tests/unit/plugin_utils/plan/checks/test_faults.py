"""What is refused before any host changes, and what looks like it and is not."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.builders import cluster, file, fresh, fresh_hosts, interface, plan, report, text_of


def refused(*arguments, **keywords):
    found = plan(*arguments, **keywords)
    assert found.faults
    assert found.cluster_steps == {}
    assert set(found.groups) <= {"preflight"}
    return report(found)


def config(**options):
    return {"slipway_config": {name.replace("_", "-"): value for name, value in options.items()}}


def test_an_underscore_in_a_node_name_is_refused_with_a_spelling():
    said = refused(fresh_hosts("s1", "a1"), {"agent_config_yaml": "node-name: rack_2_gpu"})
    assert said.startswith("a1: agent_config_yaml")
    assert "rack-2-gpu" in said
    assert "rack-2-gpu" in refused({"s1": fresh("s1", hostname="rack_2_gpu")})


@pytest.mark.parametrize("names", [("debian", "debian"), ("Web1", "web1")])
def test_machines_that_share_a_host_name(names):
    surveys = {**fresh_hosts("s1"), "a1": fresh("a1", hostname=names[0]), "a2": fresh("a2", hostname=names[1])}
    said = refused(surveys)
    assert said.startswith("a1, a2: node-name")
    assert "with-node-id" in said
    nodes = plan(surveys, config(with_node_id=True)).summary["nodes"]
    assert nodes["a1"]["name"] != nodes["a2"]["name"]


def test_under_a_limit_a_new_host_is_compared_with_the_nodes_that_exist():
    surveys = cluster("s1", "a1")
    assert "already has a node named a1" in refused({**surveys, "a2": fresh("a2", hostname="a1")}, limit={"a2"})
    twin = fresh("a2", addresses=[interface("eth0", builders.address("a1"))])
    assert "The node a1 already has the address" in refused({**surveys, "a2": twin}, limit={"a2"})
    assert plan({**surveys, "a1": fresh("a1")}, limit={"a1"}).faults == []


def test_two_cards_of_which_the_default_has_the_same_address_everywhere():
    surveys = {
        name: fresh(name, addresses=[interface("eth0", "10.0.2.15"), interface("eth1", builders.address(name))])
        for name in ("s1", "a1")
    }
    assert "s1, a1: node-ip: These hosts all have the address 10.0.2.15" in refused(surveys)
    found = plan(surveys, host_variables={name: config(node_ip=builders.address(name)) for name in surveys})
    for component in ("etcd", "kube-apiserver", "kubelet", "sync"):
        assert "192.0.2.11" in text_of(found, "s1", component)
    assert '"interface": "eth1"' in text_of(found, "a1", "sync")
    assert "10.0.2.15" not in repr(found.steps)


def test_a_server_keeps_its_address_and_name_when_the_machine_drifts():
    surveys = cluster("s1", "s2", "s3")
    addresses = [*surveys["s2"].addresses, interface("eth1", "198.51.100.2")]
    surveys = builders.changed(surveys, "s2", addresses=addresses, default_interface="eth1", hostname="dhcp-77")
    found = plan(surveys)
    assert (found.faults, found.steps) == ([], {})
    said = refused(surveys, host_variables={"s2": config(node_ip="198.51.100.2")})
    assert "node-ip is 192.0.2.12 on this host, and cannot become 198.51.100.2" in said
    assert "remove_node" in said


@pytest.mark.parametrize(
    ("option", "before", "after"),
    [
        ("cluster-cidr", "10.42.0.0/16", "10.60.0.0/16"),
        ("service-cidr", "10.43.0.0/16", "10.61.0.0/16"),
        ("secrets-encryption-provider", "aescbc", "secretbox"),
    ],
)
@pytest.mark.parametrize("state", [lambda survey: survey, builders.stopped], ids=["running", "stopped"])
def test_what_is_fixed_cannot_change(option, before, after, state):
    said = refused({"s1": state(cluster("s1")["s1"])}, {"slipway_config": {option: after}})
    assert f"{option} is {before} in this cluster, and cannot become {after}" in said


def test_ranges_overlap_neither_each_other_nor_a_node():
    assert "overlaps" in refused(fresh_hosts("s1"), config(cluster_cidr="10.43.0.0/16"))
    assert "192.0.2.11 lies inside" in refused(fresh_hosts("s1"), config(cluster_cidr="192.0.0.0/16"))


def test_servers_must_agree():
    said = refused(fresh_hosts("s1", "s2", "s3"), host_variables={"s3": config(cluster_domain="other")})
    assert said.startswith("s3: slipway_config: cluster-domain is other here and cluster.local on s1")


def test_an_unclosed_quote_names_its_variable():
    said = refused(fresh_hosts("s1"), {"extra_server_args": "--etcd-snapshot-schedule-cron '15 */6 * * *"})
    assert said.startswith("s1: extra_server_args")


@pytest.mark.parametrize(("version", "allowed"), [("1.35.0", False), ("1.31.9", True), ("1.30.0", False)])
def test_version_skew_of_an_agent(version, allowed):
    found = plan(
        fresh_hosts("s1", "a1"), {"slipway_version": "1.34.3"}, host_variables={"a1": {"slipway_version": version}}
    )
    assert {(fault.host, fault.variable) for fault in found.faults} == (
        set() if allowed else {("a1", "slipway_version")}
    )


def test_an_unset_version_is_the_clusters_own_and_servers_have_one():
    surveys = {**cluster("s1", variables={"slipway_version": "1.32.5"}), **fresh_hosts("s2", "s3", "a1")}
    found = plan(surveys)
    assert all("/1.32.5/kubelet" in text_of(found, name, "kubelet") for name in ("s2", "a1"))
    assert "s2: slipway_version" in refused(surveys, host_variables={"s2": {"slipway_version": "1.33.0"}})


def test_clock_skew_blames_the_odd_host_but_not_a_slow_survey():
    surveys = fresh_hosts("s1", "s2", "s3", "a1")
    assert refused({**surveys, "s1": fresh("s1", clock=[-301, -300])}).startswith("s1: Its clock is 300 s behind")
    assert plan({**surveys, "a1": fresh("a1", clock=[-90, 1])}).faults == []


def test_a_busy_port_names_its_holder_and_only_where_it_is_needed():
    busy = {"listeners": {"tcp/6443": "nginx (pid 7)"}}
    surveys = {name: fresh(name, **busy) for name in ("s1", "a1")}
    said = refused(surveys)
    assert said.startswith("s1: slipway_config: TCP port 6443 is in use by nginx (pid 7)")
    assert "a1" not in said
    assert plan(surveys, {"slipway_server_config": {"https-listen-port": 7443}}).faults == []


def test_a_host_that_a_restore_has_left_only_its_record_holds_the_tunnels_port_itself():
    tunnel = {"listeners": {"udp/8472": "the kernel"}}
    assert "UDP port 8472" in refused({"s1": fresh("s1", **tunnel)})
    assert plan({"s1": fresh("s1", record=cluster("s1")["s1"].record, **tunnel)}).faults == []


def test_a_rival_is_named_once_without_its_ports():
    survey = fresh("s1", rivals=["k3s (k3s.service)"], listeners={"tcp/6443": "k3s"}, other_containerd=True)
    [line] = refused({"s1": survey}).splitlines()
    assert line.startswith("s1: It already runs k3s (k3s.service)")


def test_all_faults_come_in_one_report():
    surveys = {
        "s1": fresh("s1", listeners={"tcp/2379": "etcd (pid 3)"}),
        "a1": fresh("a1", architecture="armv7l"),
        "a2": fresh("a2", clock=[99, 100], files={"/etc/rancher/k3s/config.yaml": file("node-lable: a=b")}),
        "a3": fresh("a3", hostname="s1"),
    }
    said = refused(surveys, {"slipway_agent_config": {"rootless": True}})
    for part in ("port 2379", "armv7l", "clock", "node-label", "node name s1", "rootless"):
        assert part in said


def test_a_fresh_server_bootstraps_nothing_while_another_cannot_be_read():
    assert refused({**fresh_hosts("s1"), "s2": Survey(), "s3": Survey()}).startswith(
        "s2, s3: This server could not be read"
    )
    assert "outside --limit" in refused(fresh_hosts("s1", "s2", "s3"), limit={"s1"})


def test_fresh_servers_bootstrap_nothing_beside_an_agent_that_has_a_cluster():
    assert "a1: It belongs to a cluster that none" in refused({**cluster("s1", "a1"), **fresh_hosts("s1")})


def test_servers_with_different_keys_are_not_mixed():
    assert "not have the same keys" in refused({**cluster("s1"), "s2": replace(cluster("s2")["s2"], ca="d" * 64)})


def test_lost_quorum_is_not_repaired_by_a_join():
    survivor = builders.stopped(cluster("s1", "s2", "s3")["s3"])
    assert "only 1 of its 3 members" in refused({**fresh_hosts("s1", "s2"), "s3": survivor})


def test_agents_alone_need_a_server_url():
    assert "no host in the group `server`" in refused(fresh_hosts("a1"))


def test_a_server_whose_disk_is_not_mounted_is_not_bootstrapped_anew():
    emptied = fresh("s1", lost_state="/var/lib/slipway")
    assert "Mount its disk" in refused({"s1": emptied})
    assert plan({**cluster("s1", "s2", "s3"), "s1": emptied}).groups["joiners"] == ["s1"]


def test_a_unit_with_a_secret_argument_is_closed_to_other_users():
    found = plan(fresh_hosts("s1"), config(kube_proxy_arg=["some-password=canary"]))
    units = {each.name: each.files[-1].mode for each in builders.components_of(found, "s1").values()}
    assert (units["kube-proxy"], units["sync"]) == (0o600, 0o644)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"data_dir": "/opt/slipway/data"}, "deleted by a reset"),
        ({"etcd_snapshot_dir": "/var/lib/kubelet/snapshots"}, "deleted by a reset"),
        ({"kube_apiserver_arg": ["etcd-prefix=/other"]}, "lose sight of its data"),
        ({"kube_apiserver_arg": ["encryption-provider-config=/etc/own"]}, "secrets-encryption-provider"),
        ({"node_name": "n" * 53}, "more than 52"),
        ({"image_service_endpoint": "/run/absent.sock"}, "no socket"),
    ],
)
def test_options_that_would_lose_data_or_fail_later(options, words):
    assert words in refused(fresh_hosts("s1"), config(**options))


@pytest.mark.parametrize(
    ("connection", "exported"),
    [("S1.example", "s1.example"), ("198.51.100.7", "198.51.100.7"), ("alias", "192.0.2.11"), ("::1", "192.0.2.11")],
)
def test_the_kubeconfig_names_a_server_as_the_controller_knows_it(connection, exported):
    found = site.plan(builders.request_of([builders.host("s1", fresh("s1"), connection_address=connection)]))
    assert found.cluster_steps[Task.KUBECONFIG].spec.export.urls[0] == f"https://{exported}:6443"
    assert exported in found.steps["s1"][Task.CERTIFICATES].spec.leaves["kube-apiserver"].hosts


def test_a_changed_service_range_is_not_also_blamed_on_the_dns_address():
    changed = builders.plan(builders.cluster("s1"), {"slipway_config": {"service-cidr": "10.99.0.0/16"}})
    assert [fault.problem.split()[0] for fault in changed.faults] == ["service-cidr"]
