"""Copies kubeadm's files, sets them aside and puts them back. Each function finishes what a killed one began."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Iterable, Sequence

from .._backup import snapshots
from .._base import files, mounts, paths
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._model import stored
from .._model.adoption import BEFORE, COPIED, KUBELET_UNIT, KUBERNETES, CopyKubeadmFiles, Progress

UNIT_FILE = f"{paths.UNITS}/{KUBELET_UNIT}"


def copy(spec: CopyKubeadmFiles, check_mode: bool) -> Outcome:
    if spec.etcd_directory:
        files.make_directory(spec.snapshot_directory, 0o700)
        snapshots.insist_on_room(spec.snapshot_directory, spec.etcd_directory, copies=2)
    if os.path.isdir(BEFORE):
        files.set_aside(BEFORE)
    files.make_directory(BEFORE, 0o700)
    run(["cp", "--archive", "--", f"{KUBERNETES}/.", f"{BEFORE}/copy"])
    os.sync()
    stored.write(Layout(spec.data_dir).adoption, Progress(COPIED))
    return Outcome([f"copy {KUBERNETES} to {BEFORE}/copy"])


def unused(candidates: Iterable[str], in_use: Sequence[str]) -> list[str]:
    """A mount of a directory above /etc/kubernetes, such as a monitoring agent's of /, is no use of kubeadm's files."""
    used = [os.path.normpath(path) for path in in_use if mounts.below(f"{path}/", KUBERNETES)]
    return [path for path in candidates if not any(mounts.below(f"{path}/", each) for each in used)]


def _place(path: str) -> str:
    return f"{BEFORE}/set-aside{path}"


def set_aside(listed: Iterable[str]) -> None:
    for path in listed:
        # Once it is there, what stands at the path is Slipway's.
        if os.path.lexists(path) and not os.path.lexists(_place(path)):
            move(path, _place(path))


def put_back(listed: Iterable[str]) -> None:
    for path in listed:
        if os.path.lexists(_place(path)):
            move(_place(path), path)


def move_data(source: str, target: str) -> None:
    """etcd's `member` directory, while no etcd can start. If both exist, the target is a whole copy."""
    if not os.path.isdir(source):
        return
    if os.path.isdir(target):
        files.set_aside(source)
    else:
        move(source, target)


def move(source: str, target: str) -> None:
    """The target appears whole. Between file systems, a directory stays behind under another name."""
    files.make_directory(os.path.dirname(target), 0o700)
    try:
        files.replace(source, target)
        return
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    # The kubelet reads every file in its directory of static pods whose name does not begin with a dot.
    partial = os.path.join(os.path.dirname(target), f".{os.path.basename(target)}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        run(["cp", "--archive", "--no-target-directory", "--", source, partial], timeout=snapshots.LIMIT)
        os.sync()
        files.replace(partial, target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    if os.path.isdir(source):
        files.set_aside(source)
    else:
        files.remove(source)
