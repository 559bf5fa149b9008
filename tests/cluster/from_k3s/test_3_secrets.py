"""Every secret in this scenario contains one word. It must not be seen."""

import base64

from cluster.harness import lab

# A registry's login also travels encoded.
MARKS = ("canary-", base64.b64encode(b"lab:canary-registry").decode())
PATTERNS = "".join(f"{mark}\n" for mark in MARKS)
REFUSED = {
    "datastore-endpoint": "postgres://lab:canary-database@db.example/k3s",
    "etcd-s3-session-token": "canary-session",
    "vpn-auth": "name=tailscale,joinKey=canary-vpn",
}
SERVER = lab.address("s1")


def assert_discreet(run):
    leaks = [line[:200] for line in run.output.splitlines() if any(mark in line for mark in (*MARKS, "PRIVATE KEY"))]
    assert not leaks, run.log


def test_the_verbose_install_shows_none(scenario):
    run = scenario.first_run
    assert "SSH: EXEC" in run.output
    assert "+ExecStart=" in run.output
    assert_discreet(run)


def test_a_dry_run_that_changes_them_shows_none(scenario):
    variables = scenario.inventory["k3s_cluster"]["vars"]
    changed = {
        "token": "",
        "slipway_host_config": {"cluster-secret": "canary-41f8a7d20c6e93b5"},
        "registries_config_yaml": variables["registries_config_yaml"].replace("canary-registry", "canary-changed"),
        "extra_service_envs": [
            line.replace("canary-proxy", "canary-other") for line in variables["extra_service_envs"]
        ],
    }
    run = scenario.site("--check", "--diff", "-vvv", overlay={SERVER: changed})
    assert SERVER in run.changed
    assert_discreet(run)


def test_refused_options_are_named_without_their_values(scenario):
    run = scenario.site("--diff", "-vvv", overlay={SERVER: {"slipway_host_config": REFUSED}}, ok=False)
    for option in REFUSED:
        run.assert_fault(SERVER, option)
    assert_discreet(run)


def test_no_process_argument_journal_or_public_file_has_one():
    # The patterns go by standard input, or the search would find itself.
    search = "grep -rlsaF -D skip -f - /etc /home /opt /run /srv /tmp /usr/local /var; true"
    assert f"{lab.DATA}/config/" in lab.ssh("s1", f"grep -rlaF -f - {lab.DATA}/config", stdin=PATTERNS)

    def leaks(host):
        public = lab.ssh(host, f"setpriv --reuid=65534 --regid=65534 --clear-groups {search}", stdin=PATTERNS)
        text = lab.ssh(host, "cat /proc/[0-9]*/cmdline 2>/dev/null; journalctl --no-pager")
        return public.split() + [line[:200] for line in text.replace("\0", "\n").splitlines() if "canary-" in line]

    assert lab.each(leaks) == {host: [] for host in lab.hosts()}
