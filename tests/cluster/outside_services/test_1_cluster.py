"""One server and one agent on the external etcd, and then a second server."""

import socket
import ssl

from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from cluster.outside_services import services
from cluster.outside_services.services import CONTROLLER, options
from kubernetes import client

UNIT = f"slipway-{CONTROLLER}"
ONE_START = ["started", "the first calls succeeded"]


def assert_initialised(kube, name, provider_id):
    node = kube.nodes()[name]
    assert node.spec.provider_id == provider_id
    assert node.metadata.labels["topology.kubernetes.io/zone"] == "north"
    assert not [taint for taint in node.spec.taints or () if "cloudprovider" in taint.key]
    assert lab.flag(name, "kubelet", "cloud-provider") == ["external"]


def test_the_data_is_in_the_external_etcd_and_no_member_runs(scenario, kube):
    first = services.cast()[0]
    kube.core.create_namespaced_secret("default", {"metadata": {"name": "kept"}, "stringData": {"a": "from before"}})
    stored = services.etcdctl("get /registry/secrets/default/kept")
    assert "k8s:enc:" in stored
    assert "from before" not in stored
    assert not lab.ssh(first, "ls /etc/systemd/system | grep -E 'slipway-(etcd|snapshot)'; true")
    assert not lab.exists(first, f"{lab.DATA}/server/db")
    assert "the job of whoever runs it" in scenario.first_run.output
    assert probes.dns_answers(first)


def test_the_controllers_first_calls_succeed_and_it_initialises_the_nodes(kube):
    first, _, agent, _ = services.cast()
    assert services.controller_log(first)[:2] == ONE_START
    assert lab.units(first, "NRestarts")[CONTROLLER] == "0"
    assert lab.flag(first, "kube-controller-manager", "cloud-provider") == ["external"]
    for name in (first, agent):
        assert_initialised(kube, name, f"example://{name}")
    context = ssl.create_default_context(cadata=lab.read(first, f"{lab.DATA}/server/pki/kubelet-ca.crt"))
    with socket.create_connection((lab.address(agent), 10250), 5) as connection:
        context.wrap_socket(connection, server_hostname=f"{agent}.cloud.example").close()


def test_a_second_run_is_quiet(scenario):
    processes = lab.pids()
    run = scenario.site()
    run.assert_quiet()
    assert max(run.calls.values()) <= 5, run.calls
    assert not lab.restarted(processes)


def test_without_its_permissions_the_controller_waits_for_its_start_condition(kube):
    first = services.cast()[0]
    certificate = f"{lab.DATA}/server/tls/{CONTROLLER}.crt"
    lab.ssh(first, f"systemctl stop {UNIT}; rm {certificate}")
    client.RbacAuthorizationV1Api(kube.client).delete_cluster_role_binding(f"slipway:{CONTROLLER}")
    until("upkeep to issue its certificate again", lambda: lab.exists(first, certificate), 30)
    lab.ssh(first, f"systemctl start --no-block {UNIT}")
    until("the start condition", lambda: "not yet allowed" in services.controller_log(first)[-1])
    assert CONTROLLER not in lab.running(first)


def test_the_phase_etcd_says_that_it_is_skipped(scenario):
    first, second, agent, _ = services.cast()
    services.list_hosts(first, second, agent)
    run = scenario.site("--extra-vars=slipway_join_phase=etcd")
    assert f"{second}: the phase etcd is skipped" in " ".join(run.output.split())
    assert not run.changed


def test_a_second_server_joins_and_the_first_hands_over_its_controllers(scenario, kube, writer):
    """The first is also restarted, with one other server to carry the API meanwhile."""
    first, second, agent, _ = services.cast()
    scenario.keep(
        {
            **options(
                first, disable_scheduler=True, disable_controller_manager=True, kube_apiserver_arg="event-ttl=2h"
            ),
            **options(second, kubelet_arg="provider-id=example://chosen"),
        }
    )
    scenario.site()

    assert kube.ready_nodes() == {first, second, agent}
    assert lab.flag(first, "kube-apiserver", "event-ttl") == ["2h"]
    assert len(services.etcdctl("member list").splitlines()) == 1
    assert Kube(second).core.read_namespaced_secret("kept", "default").data
    writer.assert_undisturbed()
    assert_initialised(kube, second, "example://chosen")
    assert [line for line in services.controller_log(first) if line in ONE_START] == ONE_START * 2
    controllers = {"kube-scheduler", "kube-controller-manager"}
    assert not controllers & set(lab.units(first, "Id"))
    assert controllers | {CONTROLLER} <= set(lab.running(second))
    with workload.web_pods(Kube(), [agent]):
        pass


def test_the_rolling_restart_waits_for_the_lock_in_the_external_etcd(scenario):
    second = services.cast()[1]
    processes = lab.pids([second])
    services.etcdctl("put /slipway/lock elsewhere")
    changed = {"slipway_host_config": {"kubelet-arg": ["provider-id=example://chosen", "max-pods=99"]}}
    run = scenario.site(f"--limit={second}", overlay={second: {**changed, "slipway_wait_timeout": 3}}, ok=False)
    services.etcdctl("del /slipway/lock")
    run.assert_fault(second, "another run is working on elsewhere")
    assert not lab.restarted(processes)


def test_status_snapshot_and_restore_say_whose_job_the_data_is(scenario):
    first, second, _, _ = services.cast()
    found = scenario.playbook("status").data["slipway_status"]
    usable = [{"host": host, "endpoint": services.etcd_url(), "problem": ""} for host in (first, second)]
    assert (found["outside_etcd"], found["etcd_members"], found["snapshots"]) == (usable, [], [])
    for name in ("snapshot", "restore"):
        run = scenario.playbook(name, CONFIRM, "--extra-vars=slipway_snapshot=survivor", ok=False)
        run.assert_fault(first, "the job of whoever runs it")
