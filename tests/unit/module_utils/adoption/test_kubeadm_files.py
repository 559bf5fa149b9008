import errno
import os

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._adoption import kubeadm_files
from ansible_collections.slipway.k8s.plugins.module_utils._base import files

ADMIN, KEY = "/etc/kubernetes/admin.conf", "/etc/kubernetes/pki/etcd/ca.key"


@pytest.mark.parametrize(
    ("in_use", "unused"),
    [
        (["/", "/etc"], [ADMIN, KEY]),
        ([ADMIN], [KEY]),
        (["/etc/kubernetes/pki/"], [ADMIN]),
        (["/etc/kubernetes"], []),
        (["/etc/kubernetes/admin"], [ADMIN, KEY]),
    ],
)
def test_a_file_that_is_mounted_stays(in_use, unused):
    assert kubeadm_files.unused([ADMIN, KEY], in_use) == unused


@pytest.fixture(params=["one disk", "two disks"])
def disks(request, tmp_path, monkeypatch):
    rename = files.replace

    def across(source, target):
        if os.path.dirname(source) != os.path.dirname(target):
            raise OSError(errno.EXDEV, "another disk")
        rename(source, target)

    if request.param == "two disks":
        monkeypatch.setattr(files, "replace", across)
    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setattr(kubeadm_files, "BEFORE", str(tmp_path / "before"))


def test_what_is_written_after_the_move_comes_back_with_the_data(tmp_path, disks):
    theirs, ours = tmp_path / "etcd/member", tmp_path / "slipway/member"
    files.write(str(theirs / "wal"), "old")
    for _ in range(2):
        kubeadm_files.move_data(str(theirs), str(ours))
    (ours / "wal").write_text("new")
    kubeadm_files.move_data(str(ours), str(theirs))
    assert (theirs / "wal").read_text() == "new" and not ours.exists()


def test_a_second_turn_does_not_take_slipways_file_for_kubeadms(tmp_path, disks):
    path = tmp_path / "kubelet.service"
    path.write_text("kubeadm's")
    kubeadm_files.set_aside([str(path)])
    path.write_text("Slipway's")
    kubeadm_files.set_aside([str(path)])
    assert path.read_text() == "Slipway's"
    kubeadm_files.put_back([str(path)])
    assert path.read_text() == "kubeadm's"
