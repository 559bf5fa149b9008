import base64
import hashlib
import os
import subprocess
import sys

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base import mounts, stamps
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._steps import reset, reset_pods, reset_rules
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import removal as kubeconfig_removal
from ansible_collections.slipway.k8s.plugins.plugin_utils._export.kubeconfig import Export
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components.units import HEADER
from hypothesis import given
from hypothesis import strategies as st

STATE = ("data/node.json", "data/server/pki/ca.key", "data/server/db/etcd/wal", "data/agent/ca.crt", "etc/data-dir")
REMOVE = """
import sys
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._steps import reset
root = sys.argv[1]
reset.remove_state(Layout(f"{root}/data"), [f"{root}/kubelet"], f"{root}/etc/data-dir", Outcome())
"""


def make(root, *names, text="x"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def remove_after(root, before, after="true"):
    """In a mount namespace of its own."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not available")
    script = f'set -e; {before}; "$0" -c "$1" "$2"; {after}'
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([*unshare, "sh", "-c", script, sys.executable, REMOVE, root], cwd=root, env=environment, check=True)


def test_a_busy_bind_mount_keeps_its_content(tmp_path):
    make(tmp_path, *STATE, "volume/marker", "kubelet/plugins/a b/hidden")
    (tmp_path / "kubelet/link").symlink_to(tmp_path / "volume")
    remove_after(tmp_path, "mount --bind volume 'kubelet/plugins/a b'; exec 3< 'kubelet/plugins/a b/marker'")
    (old,) = tmp_path.glob("data-old-*")
    assert files(tmp_path) == {"volume/marker", f"{old.name}/server/pki/ca.key", f"{old.name}/server/db/etcd/wal"}
    assert {path.name for path in tmp_path.iterdir()} == {"volume", old.name}


def test_unmounting_a_shared_copy_leaves_the_original_mounted(tmp_path):
    make(tmp_path, *STATE, "host/disk/under", "kubelet/copy/under")
    mounts = "mount --bind host host; mount --make-shared host; mount -t tmpfs none host/disk; touch host/disk/marker"
    remove_after(tmp_path, f"{mounts}; mount --rbind host kubelet/copy", "test -e host/disk/marker")
    assert not (tmp_path / "kubelet").exists()


@pytest.mark.parametrize("disk", ["data", "data/server", "data/server/db"])
def test_data_on_a_disk_of_its_own_stays_there_with_the_keys(tmp_path, disk):
    make(tmp_path, *STATE)
    remove_after(tmp_path, f"mount --bind {disk} {disk}")
    (old,) = (tmp_path / disk).iterdir()
    assert old.name.startswith(".old-")
    assert {os.path.basename(name) for name in files(old)} == {"ca.key", "wal"}


def test_a_mount_that_stays_is_not_entered(tmp_path, monkeypatch):
    make(tmp_path, "top/stuck/marker", "top/other/file")
    monkeypatch.setattr(mounts, "points", lambda: [f"{tmp_path}/top/stuck"])
    assert mounts.delete(f"{tmp_path}/top") == [f"{tmp_path}/top/stuck"]
    assert files(tmp_path) == {"top/stuck/marker"}


def test_snapshots_elsewhere_in_the_data_directory_are_kept(tmp_path, monkeypatch):
    make(tmp_path, *STATE, "data/backups/one.tar")
    make(tmp_path, "data/config/snapshot.json", text=f'{{"directory": "{tmp_path}/data/backups"}}')
    monkeypatch.setattr(mounts, "points", list)
    outcome = Outcome()
    reset.remove_state(Layout(f"{tmp_path}/data"), [], f"{tmp_path}/etc/data-dir", outcome)
    (old,) = tmp_path.iterdir()
    assert "snapshots/one.tar" in files(old) and str(old) in outcome.notices[0]


@given(st.lists(st.binary(min_size=1).map(lambda name: b"/" + name)))
def test_any_mount_point_is_read_back(paths):
    def escaped(path):
        return b"".join(b"\\%03o" % byte if byte in b" \t\n\\" else bytes([byte]) for byte in path)

    table = b"".join(b"1 2 0:3 / " + escaped(path) + b" rw - tmpfs none rw\n" for path in paths)
    assert list(map(os.fsencode, mounts.parse(table))) == paths


def test_only_our_units_stop_and_the_api_server_before_etcd(tmp_path):
    ours = ["slipway-snapshot.timer", "slipway-kube-apiserver.service", "slipway-etcd.service", "slipway-log.service"]
    make(tmp_path, *ours, text=HEADER)
    make(tmp_path, "slipway-backup.service")
    assert reset.units(str(tmp_path)) == ours


def test_an_edited_kubeconfig_stays(tmp_path):
    make(tmp_path, "same", "edited")
    layout = Layout(f"{tmp_path}/data")
    stamps.leave(layout, "certificates-personal", None, [f"{tmp_path}/same", f"{tmp_path}/edited"])
    make(tmp_path, "edited", text="mine")
    reset.remove_kubeconfigs(layout, Outcome())
    assert (tmp_path / "edited").exists() and not (tmp_path / "same").exists()


def test_processes_are_chosen_by_cgroup_and_shim_not_by_name(tmp_path):
    table = {
        10: (1, "/system.slice/x", "/opt/slipway/containerd/2/containerd-shim-runc-v2"),
        11: (10, "/custom/pod", "/pause"),
        12: (1, "/kubepods.slice/pod", "/bin/app"),
        20: (1, "/system.slice/x", "/usr/bin/containerd-shim-runc-v2"),
        21: (20, "/docker/1/kubepods/pod", "/pause"),
        22: (1, "/user.slice", "/opt/slipway/kubernetes/1/kubectl"),
    }
    for pid, (parent, cgroup, program) in table.items():
        make(tmp_path, f"{pid}/stat", text=f"{pid} (a) b) S {parent} 0")
        make(tmp_path, f"{pid}/cgroup", text=f"0::{cgroup}\n")
        (tmp_path / f"{pid}/exe").symlink_to(program)
    assert reset_pods.processes(str(tmp_path)) == {10, 11, 12}


def test_other_programs_rules_stay():
    jump = 'PREROUTING -m comment --comment "kubernetes service portals" -j KUBE-SERVICES'
    saved = ["*nat", ":DOCKER - [0:0]", ":KUBE-ROUTER-INPUT - [0:0]", ":KUBE-SERVICES - [0:0]", f"-A {jump}"]
    saved += [
        "-A PREROUTING -j DOCKER",
        "-A KUBE-SERVICES -j RETURN",
        "COMMIT",
        "*filter",
        ":INPUT DROP [0:0]",
        "COMMIT",
    ]
    script = reset_rules.undoing("\n".join(saved)).splitlines()
    assert script == ["*nat", ":KUBE-SERVICES - [0:0]", f"-D {jump}", "-X KUBE-SERVICES", "COMMIT"]


@pytest.mark.parametrize("merge", [False, True])
def test_only_this_clusters_export_is_removed(tmp_path, monkeypatch, merge):
    monkeypatch.setenv("HOME", str(tmp_path))
    ours, theirs = (Export("", "", "c", merge, "ours", [], hashlib.sha256(ca).hexdigest()) for ca in (b"1", b"2"))
    clusters = [{"name": "ours", "cluster": {"certificate-authority-data": base64.b64encode(b"1").decode()}}]
    others = [{"name": "other", "cluster": {}}] if merge else []
    make(tmp_path, ours.target, text=yaml.safe_dump({"clusters": clusters + others}))
    assert not kubeconfig_removal.remove(theirs, False)
    assert kubeconfig_removal.remove(ours, True) and kubeconfig_removal.remove(ours, False)
    assert not kubeconfig_removal.remove(ours, False)
    assert (
        (yaml.safe_load((tmp_path / ours.target).read_text())["clusters"] == others) if merge else not files(tmp_path)
    )


def test_volumes_stay_where_they_are(tmp_path):
    make(tmp_path, *STATE, "data/storage/pvc-1_default_db/table")
    remove_after(tmp_path, "true")
    assert files(tmp_path / "data") == {"storage/pvc-1_default_db/table"}
