import os
import re

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._host import distributions, packages, selinux, selinux_labels
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import SelinuxLabels
from hypothesis import given
from hypothesis import strategies as st


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=20))
def test_any_path_becomes_a_pattern_for_itself_alone(name):
    pattern = selinux_labels.literal(f"/{name}")
    assert re.fullmatch(r"[!#-~]+", pattern)
    assert re.fullmatch(pattern.encode(), f"/{name}".encode())
    assert not re.fullmatch(pattern.encode(), f"/{name}".encode()[:-1] + b"\0")


class Host:
    """A host whose SELinux tools only note their calls, and keep the store as semodule does."""

    def __init__(self, root, monkeypatch):
        self.layout, self.calls = paths.Layout(f"{root}/data"), root / "calls"
        self.module = root / "store/targeted/active/modules/400/slipway/cil"
        self._tools = root / "bin"
        self._tools.mkdir()
        place = self.module.parent
        self.tool("semodule", f'case $1 in --install=*) install -D "${{1#*=}}" {place}/cil;; *) rm -r {place};; esac')
        self.tool("restorecon")
        monkeypatch.setenv("PATH", f"{self._tools}:{os.environ['PATH']}")
        monkeypatch.setattr(selinux, "POLICY_STORES", (f"{root}/store",))
        monkeypatch.setattr(paths, "PROGRAMS", f"{root}/programs")
        monkeypatch.setattr(paths, "KUBELET_DIR", f"{root}/kubelet")

    def tool(self, name, script=""):
        (self._tools / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{self.calls}\n{script}\n')
        (self._tools / name).chmod(0o755)

    def apply(self, check_mode=False):
        self.calls.write_text("")
        outcome, spec = Outcome(), SelinuxLabels(f"{self.layout.data}/agent/containerd", "/cni")
        selinux_labels.apply(spec, self.layout, outcome, check_mode)
        return outcome.changes


@pytest.fixture
def host(tmp_path, monkeypatch):
    return Host(tmp_path, monkeypatch)


def test_check_mode_reports_the_module_and_runs_nothing(host):
    assert host.apply(check_mode=True)
    assert host.calls.read_text() == ""
    assert not os.path.exists(host.layout.data)


def test_later_runs_label_only_the_programs(host):
    assert host.apply()
    assert "container_runtime_exec_t" in host.module.read_text()
    assert not host.apply()
    assert host.calls.read_text() == f"restorecon -i -R {paths.PROGRAMS} /cni\n"


def test_labelling_that_was_cut_off_is_done_again(host):
    host.tool("restorecon", "exit 1")
    with pytest.raises(SlipwayError):
        host.apply()
    host.tool("restorecon")
    assert host.apply()
    assert f"-R {host.layout.data} " in host.calls.read_text()


def test_a_module_that_was_removed_comes_back(host):
    host.apply()
    selinux_labels.remove(Outcome())
    assert not host.module.exists()
    assert host.apply()
    assert host.module.exists()


def test_a_policy_that_does_not_build_is_named(host):
    host.tool("semodule", "echo Failed to resolve >&2; exit 1")
    with pytest.raises(SlipwayError, match=r"semodule --build.*Failed to resolve"):
        host.apply()


@pytest.fixture
def rhel(host, monkeypatch):
    for module in (packages, distributions):
        monkeypatch.setattr(module, "which", lambda name: name if name == "dnf" else None)
    return host


def test_container_selinux_counts_once_its_module_is_in_the_store(rhel):
    rhel.tool("dnf")
    with pytest.raises(SlipwayError, match="Reinstall that package"):
        packages.install(["container_policy"], {})
    rhel.tool("dnf", f"install -D /dev/null {rhel.module.parents[2]}/200/container/cil")
    packages.install(["container_policy"], {})
    assert packages.missing(["container_policy"]) == []


def test_a_missing_rclone_points_to_epel(rhel):
    rhel.tool("dnf", "echo No match for argument: rclone >&2; exit 1")
    with pytest.raises(SlipwayError, match="only in EPEL"):
        packages.install(["rclone"], {})
