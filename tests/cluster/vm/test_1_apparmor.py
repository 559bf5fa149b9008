"""The kernel as Debian boots it: cgroup v2 and AppArmor."""

from cluster.harness import lab

LIMITS = {"limits": {"memory": "64Mi", "cpu": "300m"}}
PROFILE = "cri-containerd.apparmor.d (enforce)"
LOOK_UP = "nslookup -type=a kubernetes.default.svc.cluster.local"


def test_the_host_has_cgroup_v2_and_systemd_manages_the_pods(machine):
    assert machine.ssh("stat --file-system --format=%T /sys/fs/cgroup") == "cgroup2fs"
    assert machine.ssh("systemctl is-active kubepods.slice") == "active"


def test_a_pod_is_confined_by_apparmor(machine):
    machine.create_pod("limited", "exec sleep 86400", resources=LIMITS)
    assert machine.execute("limited", "cat /proc/1/attr/current") == PROFILE


def test_a_busy_pod_is_held_to_its_cpu_limit(machine):
    def throttled():
        return int(machine.execute("limited", "grep nr_throttled /sys/fs/cgroup/cpu.stat").split()[1])

    assert machine.execute("limited", "cat /sys/fs/cgroup/cpu.max") == "30000 100000"
    before = throttled()
    machine.execute("limited", "{ timeout 3 sh -c 'while :; do :; done' || :; }")
    assert throttled() > before


def test_a_greedy_pod_is_killed_at_its_memory_limit(machine):
    # It would end well, were it given the 64 MiB that it asks for.
    script = "exec dd if=/dev/zero of=/dev/null bs=64M count=1"
    machine.create_pod("greedy", script, resources={"limits": {"memory": "32Mi"}})
    ended = machine.wait("the pod to end", lambda: machine.status("greedy").last_state.terminated)
    assert ended.exit_code == 137
    assert "Memory cgroup out of memory" in machine.ssh("dmesg")
    machine.delete_pod("greedy")


def test_the_cluster_comes_back_from_a_reboot_by_itself(machine, scenario):
    boot, restarts = lab.boot_id(machine.name), machine.status("limited").restart_count
    lab.command("ssh", machine.name, "systemctl reboot", check=False)
    machine.wait("a new boot", lambda: lab.boot_id(machine.name) != boot)
    machine.await_boot()
    machine.wait("the pod to start again", lambda: machine.status("limited").restart_count > restarts)
    assert machine.execute("limited", "cat /proc/1/attr/current") == PROFILE
    assert "10.43.0.1" in machine.execute("limited", LOOK_UP)
    scenario.site().assert_quiet()
    machine.delete_pod("limited")
