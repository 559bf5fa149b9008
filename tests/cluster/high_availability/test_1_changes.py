"""Three servers, bootstrapped with --forks 1, and options that change while a client writes."""

import secrets
import time

import pytest
from cluster.harness import lab, probes, workload
from cluster.harness.kube import api_ready

SERVERS = ("s1", "s2", "s3")
FLAG = "max-requests-inflight"
# The other two follow their API server, or a leader could sit idle.
CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


def with_arguments(*arguments):
    return {"server": {"slipway_server_config": {"kube-apiserver-arg": list(arguments)}}}


def keep_a_new_value(scenario):
    value = str(int((lab.flag("s1", "kube-apiserver", FLAG) or ["400"])[0]) + 1)
    scenario.keep(with_arguments(f"{FLAG}={value}"))
    return value


def test_the_servers_form_one_cluster(kube):
    assert kube.ready_nodes() == {*SERVERS, "a1", "a2"}
    assert probes.dns_answers("s1")
    probes.assert_one_cluster(*SERVERS)


def test_workloads_run(kube, writer):
    workload.check(kube)
    writer.assert_undisturbed()


def test_an_api_argument_touches_no_etcd_kubelet_or_pod(scenario, kube, writer):
    processes, containers = lab.pids(), kube.containers("kube-system")
    value = keep_a_new_value(scenario)
    run = scenario.site()
    assert run.changed == set(SERVERS)
    assert [lab.flag(host, "kube-apiserver", FLAG) for host in SERVERS] == [[value]] * 3
    assert lab.restarted(processes) == {(host, name) for host in SERVERS for name in CONTROL_PLANE}
    assert kube.containers("kube-system") == containers
    writer.assert_undisturbed()


def test_an_invalid_argument_is_rolled_back_and_goes_no_further(scenario, kube, writer):
    invalid = f"no-such-flag-{secrets.token_hex(2)}"
    arguments, others = lab.argv("s1", "kube-apiserver"), lab.pids(lab.hosts()[1:])
    run = scenario.site(overlay=with_arguments(f"{invalid}=1"), ok=False)
    run.assert_fault("s1", invalid, "restored")
    assert lab.argv("s1", "kube-apiserver") == arguments
    assert api_ready("s1", kube.ca)
    assert not lab.restarted(others)
    assert not any(lab.succeeds(host, f"grep -rq {invalid} /etc/systemd/system {lab.DATA}/config") for host in SERVERS)
    writer.assert_undisturbed()


def test_with_the_option_corrected_there_is_nothing_to_do(scenario):
    processes = lab.pids()
    run = scenario.site()
    run.assert_quiet()
    assert max(run.calls.values()) <= 5, run.calls
    assert not lab.restarted(processes)


@pytest.mark.full
def test_two_runs_at_once_never_take_two_servers_down(scenario, kube, writer):
    value = keep_a_new_value(scenario)
    # On different servers, so that only the cluster's lock can keep them apart.
    runs = [scenario.start("site.yml", f"--limit={limit}") for limit in ("s1,s2", "s3")]
    outages, deadline = set(), time.monotonic() + 600
    try:
        while not all(run.ended for run in runs) and time.monotonic() < deadline:
            outages.add(tuple(host for host in SERVERS if not api_ready(host, kube.ca)))
            time.sleep(0.2)
    finally:
        for run in runs:
            run.kill()
    for run in runs:
        run.wait()
    assert outages - {()} == {("s1",), ("s2",), ("s3",)}
    assert [lab.flag(host, "kube-apiserver", FLAG) for host in SERVERS] == [[value]] * 3
    writer.assert_undisturbed()
