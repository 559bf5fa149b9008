"""Machines that the lab cannot be. Their surveys follow the makers' documentation."""

import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import boot_line, resources
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import EnableMemoryCgroup
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders
from unit.support.builders import fresh, fresh_hosts, plan, report

PI_LINE = b"console=serial0,115200 console=tty1 root=PARTUUID=0c1d2e3f-02 rootfstype=ext4 fsck.repair=yes rootwait"
FIX = b" cgroup_memory=1 cgroup_enable=memory"


def pi(name, **changes):
    machine = {"kernel": "6.12.25+rpt-rpi-v8", "memory_cgroup": False, "boot_line": "/boot/firmware/cmdline.txt"}
    return fresh(name, architecture="aarch64", resources=builders.resources(**{**machine, **changes}))


def test_each_host_of_a_mixed_cluster_downloads_its_own_architecture():
    made = plan(
        {
            **fresh_hosts("s1"),
            "s2": pi("s2", memory_cgroup=True),
            **fresh_hosts("s3"),
            "a1": pi("a1", memory_cgroup=True),
        }
    )
    for name, own, other in (("s1", "amd64", "arm64"), ("s2", "arm64", "amd64"), ("a1", "arm64", "amd64")):
        urls = [download.url for download in made.steps[name][Task.PROVISION].spec.downloads]
        assert urls
        assert all(own in url and other not in url for url in urls)


def test_a_pi_is_told_how_to_get_the_memory_cgroup():
    said = report(plan({"s1": pi("s1")}))
    assert "Add `cgroup_memory=1 cgroup_enable=memory` to the one line of /boot/firmware/cmdline.txt" in said
    assert "or set slipway_allow_reboot" in said


def test_with_leave_only_the_pi_is_rebooted_and_before_anything_else():
    made = plan({**fresh_hosts("s1"), "a1": pi("a1")}, {"slipway_allow_reboot": "yes"})
    assert made.faults == []
    assert list(made.steps["a1"]).index(Task.MEMORY_CGROUP) < list(made.steps["a1"]).index(Task.PROVISION)
    assert made.steps["a1"][Task.MEMORY_CGROUP].spec.path == "/boot/firmware/cmdline.txt"
    assert Task.MEMORY_CGROUP not in made.steps["s1"]


@pytest.mark.parametrize(
    ("changes", "said"), [({"booted_with_fix": True}, "CONFIG_MEMCG"), ({"boot_line": ""}, "kernel's command line")]
)
def test_no_reboot_where_it_would_not_help(changes, said):
    assert said in report(plan({"s1": pi("s1", **changes)}, {"slipway_allow_reboot": True}))


def test_a_server_that_votes_is_not_rebooted_out_of_turn():
    surveys = builders.changed(builders.cluster("s1", "s2", "s3"), "s2", resources=pi("s2").resources)
    assert "memory cgroup is off" in report(plan(surveys, {"slipway_allow_reboot": True}))


@pytest.mark.parametrize(
    ("survey", "said"),
    [
        (fresh("s1", architecture="armv7l"), "Its architecture is armv7l"),
        (pi("s1", memory_cgroup=True, bits=32), "32-bit system on a 64-bit kernel"),
        (fresh("s1", resources=builders.resources(memory=430)), "430 MiB of memory, and servers need 850"),
        (
            fresh("s1", resources=builders.resources(free=1500)),
            "1500 MiB are free for /opt/slipway and /var/lib/slipway",
        ),
        (
            pi("s1", memory_cgroup=True, kernel="5.15.0-1078-raspi", missing_modules=["vxlan"]),
            "no module vxlan. Install linux-modules-extra-raspi.",
        ),
    ],
)
def test_machines_without_the_resources_are_refused(survey, said):
    assert said in report(plan({"s1": survey}))


def test_what_a_node_does_not_need_is_not_asked_for():
    small = fresh("a1", resources=builders.resources(free=1500, memory=430, missing_modules=["vxlan"]))
    assert plan({**fresh_hosts("s1"), "a1": small}, {"slipway_config": {"flannel-backend": "host-gw"}}).faults == []


def test_a_full_disk_on_a_live_node_is_only_a_warning():
    surveys = builders.changed(builders.cluster("s1"), resources=builders.resources(free=100, memory=950))
    made = plan(surveys)
    assert made.faults == []
    assert all(words in " ".join(made.warnings) for words in ("evicts pods", "under 2 GB"))


def test_swap_is_tolerated_and_kernel_settings_return_at_boot():
    made = plan(fresh_hosts("s1"))
    kubelet = builders.components_of(made, "s1")["kubelet"]
    (config,) = (json.loads(file.content) for file in kubelet.files if "KubeletConfiguration" in file.content)
    assert config["failSwapOn"] is False
    files = {file.path: file.content for file in made.steps["s1"][Task.PROVISION].spec.files}
    assert any("/modules-load.d/" in path and "br_netfilter" in text for path, text in files.items())
    assert any("/sysctl.d/" in path and "ip_forward = 1" in text for path, text in files.items())


@pytest.mark.parametrize("saved", [PI_LINE, PI_LINE + b" \r\n", b"\n" + PI_LINE + b" cgroup_disable=memory\n\n"])
def test_the_boot_line_stays_one_line(saved):
    assert boot_line.fixed(saved) == PI_LINE + FIX + b"\n"


@given(st.lists(st.sampled_from([b"quiet", b"root=/dev/sda2", b'a="b  c"', *FIX.split()]), min_size=1))
def test_fixing_a_boot_line_keeps_its_words_and_is_done_once(words):
    once = boot_line.fixed(b" ".join(words))
    assert once.startswith(b" ".join(words))
    assert set(FIX.split()) <= set(once.split())
    assert boot_line.fixed(once) == once


def test_the_old_boot_line_is_kept_before_the_reboot(tmp_path, monkeypatch):
    line, seen = tmp_path / "cmdline.txt", []
    line.write_bytes(PI_LINE)
    monkeypatch.setattr(boot_line.systemd, "run", lambda argv: seen.append((argv[-1], line.read_bytes())))
    for _ in range(2):
        boot_line.fix(EnableMemoryCgroup(str(line), timeout=60), False)
    assert seen == [("reboot", PI_LINE + FIX + b"\n")] * 2
    assert (tmp_path / "cmdline.txt.before-slipway").read_bytes() == PI_LINE


def test_modules_are_found_as_files_built_in_or_loaded(tmp_path):
    assert resources.missing_modules(str(tmp_path), str(tmp_path)) == []
    (tmp_path / "modules.dep").write_text("kernel/net/bridge/br_netfilter.ko.zst: kernel/net/bridge/bridge.ko.zst\n")
    (tmp_path / "modules.builtin").write_text("fs/overlay.ko\nnet/nft_compat.ko\nnet/xt_conntrack.ko\n")
    assert resources.missing_modules(str(tmp_path), str(tmp_path)) == ["vxlan"]
    (tmp_path / "vxlan").mkdir()
    assert resources.missing_modules(str(tmp_path), str(tmp_path)) == []
