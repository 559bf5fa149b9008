"""Gives Slipway's files the SELinux types that the container policy gives to the same files at their usual paths."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run, which
from .._model.host_steps import SelinuxLabels
from .selinux import installed_module

MODULE = "slipway"
LIMIT = 900

# A pattern below a directory, the kind of file and the type. A policy that lacks a type leaves its whole group out.
_PROGRAM_RULES = (("/[^/]+/[^/]+/[^/]+", "file", "bin_t"),)
# For container-selinux alone. Debian's policy would confine the kubelet to paths that are not ours.
_DOMAIN_RULES = (
    ("/containerd/[^/]+/containerd[^/]*", "file", "container_runtime_exec_t"),
    ("/runc/[^/]+/runc", "file", "container_runtime_exec_t"),
    ("/kubernetes/[^/]+/kubelet", "file", "kubelet_exec_t"),
)
# The rest stays var_lib_t, or etcd's `snapshots` would be typed by its name as one that containers may write.
_DATA_RULES = (
    ("(/.*)?", "any", "var_lib_t"),
    # systemd reads the units' environment files here, and may not read var_lib_t.
    ("/config(/.*)?", "any", "container_var_lib_t"),
)
# For a root-dir of the operator's. What the kubelet makes below it takes this type.
_KUBELET_RULES = (("", "dir", "container_var_lib_t"), ("/.+", "any", ""))
_RUNTIME_RULES = (
    ("(/.*)?", "any", "container_var_lib_t"),
    ("/[^/]+/snapshots(/.*)?", "any", "container_file_t"),
    # What containerd has labelled for one pod must outlast a relabelling of the disk.
    ("/[^/]+/snapshots/[^/]+/.+", "any", ""),
    ("/[^/]+/sandboxes(/.*)?", "any", "container_ro_file_t"),
    ("/[^/]+/sandboxes/[^/]+/.+", "any", ""),
)


def literal(path: str) -> str:
    """A pattern for exactly this path. The policy's files take no spaces, quotes or bytes beyond ASCII."""
    return "".join(
        chr(byte) if bytes([byte]).isalnum() or byte in b"/_-" else f"[\\x{byte:02x}]" for byte in os.fsencode(path)
    )


def policy(programs: str, data: str, runtime: str, kubelet: str = "") -> str:
    """A module in SELinux's Common Intermediate Language."""
    groups: list[tuple[str, Sequence[tuple[str, str, str]]]]
    groups = [(programs, _PROGRAM_RULES), (programs, _DOMAIN_RULES), (data, _DATA_RULES), (runtime, _RUNTIME_RULES)]
    groups += [(kubelet, _KUBELET_RULES)] if kubelet else []
    lines = ["; Written by Slipway."]
    for number, (top, rules) in enumerate(groups):
        lines.append(f"(optional {MODULE}_{number}")
        for pattern, kind, name in rules:
            context = f"system_u object_r {name} ((s0) (s0))" if name else ""
            lines.append(f'  (filecon "{literal(top)}{pattern}" {kind} ({context}))')
        lines.append(")")
    return "\n".join(lines) + "\n"


def apply(spec: SelinuxLabels, layout: Layout, outcome: Outcome, check_mode: bool) -> list[str]:
    """To be called once the binaries are in place. Returns the files by which a stamp can tell that this holds."""
    trees = [os.path.realpath(path) for path in (paths.PROGRAMS, layout.data, spec.runtime)]
    text, loaded = policy(trees[0], trees[1], trees[2], spec.kubelet_dir), f"{layout.data}/selinux.cil"
    stale = files.read_text(loaded) != text or not installed_module(MODULE)
    if stale:
        outcome.change(f"install the SELinux module {MODULE}, and label its files")
    if check_mode:
        return []
    if stale:
        files.remove(loaded)
        _install(text)
        # What is made in these later takes its type from them.
        for directory in (os.path.dirname(spec.runtime), spec.runtime):
            files.make_directory(directory, 0o711)
        kubelet = list(filter(None, (paths.KUBELET_DIR, spec.kubelet_dir)))
        for directory in (layout.config(""), *kubelet):
            files.make_directory(directory.rstrip("/"))
        _restore(trees[1:], "-R")
        # Not what is below it: the pods' volumes are mounted there.
        _restore(kubelet)
        files.write(loaded, text)
    _restore([trees[0], spec.cni_bin], "-R")
    return [loaded, installed_module(MODULE) or ""]


def remove(outcome: Outcome) -> None:
    if installed_module(MODULE) and which("semodule"):
        run(["semodule", f"--remove={MODULE}"], timeout=LIMIT)
        outcome.change(f"remove the SELinux module {MODULE}")


def _install(text: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        # A module is named after its file.
        path = f"{directory}/{MODULE}.cil"
        files.write(path, text)
        try:
            run(["semodule", f"--install={path}"], timeout=LIMIT)
        except SlipwayError as error:
            raise SlipwayError(
                f"The SELinux module {MODULE} could not be installed. Check that `semodule --build` works. {error}"
            ) from None


def _restore(paths: Sequence[str], *options: str) -> None:
    run(["restorecon", "-i", *options, *paths], timeout=LIMIT)
