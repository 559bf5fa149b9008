import ast
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import (
    distributions,
    firewall_nodes,
    other_software,
    packages,
)
from ansible_collections.slipway.k8s.plugins.module_utils._steps import launcher
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("release", "tools", "manager"),
    [
        ("ID=ubuntu\nID_LIKE=debian", "apt-get dnf", "apt-get"),
        ("ID=raspbian", "apt-get", "apt-get"),
        ("ID=fedora", "apt-get dnf", "dnf"),
        ('ID="almalinux"\r\nID_LIKE="rhel centos fedora"', "dnf", "dnf"),
        ('ID="opensuse-leap"\nID_LIKE="suse opensuse"', "dnf zypper", "zypper"),
        ("ID=unheard", "dnf", "dnf"),
        ("ID=arch", "", ""),
    ],
)
def test_the_package_manager_is_the_distributions_own(monkeypatch, tmp_path, release, tools, manager):
    (tmp_path / "os-release").write_text(release)
    monkeypatch.setattr(distributions, "OS_RELEASE", str(tmp_path / "os-release"))
    monkeypatch.setattr(distributions, "which", lambda name: name in tools.split())
    assert packages.manager() == manager


@pytest.mark.parametrize(
    ("kernel", "package"),
    [
        ("6.12.0-55.el10_0.x86_64", "kernel-modules-extra-6.12.0-55.el10_0.x86_64"),
        ("6.12.0-55.el10_0.aarch64+64k", "kernel-64k-modules-extra-6.12.0-55.el10_0.aarch64"),
        ("6.12.0-1.el10uek.x86_64", "kernel-uek-modules-extra-6.12.0-1.el10uek.x86_64"),
    ],
)
def test_the_extra_modules_are_those_of_the_running_kernel(monkeypatch, kernel, package):
    monkeypatch.setattr(distributions, "family", lambda: distributions.RED_HAT)
    monkeypatch.setattr(distributions.platform, "release", lambda: kernel)
    monkeypatch.setattr(packages.resources, "lacking_modules", lambda: ["nft_compat"])
    assert packages.missing(["kernel_modules"]) == [package]


def test_fedora_44s_trust_store_counts(monkeypatch):
    monkeypatch.setattr(packages.os.path, "exists", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem".__eq__)
    assert packages.locate("certificates")


def test_apt_waits_for_the_lock_on_its_lists_and_tells_why_they_are_empty(monkeypatch):
    updates = ["E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7", "E: The source is not signed."]

    def apt(argv, **options):
        if "update" not in argv:
            raise SlipwayError("Unable to locate package haproxy.")
        return subprocess.CompletedProcess(argv, 100, "", updates.pop(0))

    monkeypatch.setattr(packages, "run", apt)
    with pytest.raises(SlipwayError, match=r"Unable to locate.*not signed"):
        packages._apt(["install", "haproxy"], {}, "")


def test_only_what_is_read_after_our_sysctl_file_overrides_it(tmp_path):
    (tmp_path / "etc/sysctl.d").mkdir(parents=True)
    (tmp_path / "etc/sysctl.d/99-early.conf").write_text("vm.swappiness = 1\n")
    (tmp_path / "etc/sysctl.d/zzz.conf").write_text("; a = 1\r\n-net/ipv6/conf/eth0.7/accept_ra = 0\r\n")
    (tmp_path / "etc/sysctl.conf").write_bytes(b"# \xe9\nnet.ipv4.ip_forward=1\nnet.ipv4.ip_forward=0")
    found = {name: each.value for name, each in other_software.sysctl_overrides(str(tmp_path)).items()}
    assert found == {"net.ipv6.conf.eth0/7.accept_ra": "0", "net.ipv4.ip_forward": "0"}


@given(st.lists(st.text() | st.ip_addresses().map(str) | st.just('fe80::1%" accept') | st.just("0.0.0.0")))
def test_a_node_gets_nothing_into_a_rule_but_one_address(claimed):
    for address in firewall_nodes.callers(claimed):
        assert set(address) <= set("0123456789abcdef.:")
        assert address not in ("0.0.0.0", "::")


def test_an_old_python_is_named_before_any_step_is_compiled(monkeypatch):
    ast.parse(Path(launcher.__file__).read_text(), feature_version=(3, 6))
    monkeypatch.setattr(launcher, "sys", SimpleNamespace(version_info=(3, 6, 15)))
    assert "Python 3.9 or later is needed" in launcher.answer("")
