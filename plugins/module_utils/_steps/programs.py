"""The versioned programs on a host: trying those that are staged, putting CNI plugins in place, clearing old ones."""

from __future__ import annotations

import contextlib
import glob
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._base.version_numbers import numbers
from .._components import installed
from .._components.rollback import mentioned
from .._model.host_steps import TidyPrograms, TryPrograms

# In each container's directory, containerd notes the shim and the runc that it was started with.
TASK_FILES = ("shim-binary-path", "options.json", "runtime")


def try_out(spec: TryPrograms, check_mode: bool) -> Outcome:
    """runc and the CNI plugins have no health check: the first sign of a bad one would be pods that do not start."""
    for path in spec.programs:
        try:
            run([path, "--version"], input='{"cniVersion": "1.0.0"}', env={"CNI_COMMAND": "VERSION"}, timeout=20)
        except SlipwayError as error:
            raise SlipwayError(
                f"{path} does not run on this host: {error}. Nothing was stopped. "
                "Choose another version in slipway_versions."
            ) from None
    return Outcome()


def tidy(spec: TidyPrograms, check_mode: bool) -> Outcome:
    outcome = Outcome()
    for source, target in spec.copies.items():
        if check_mode:
            outcome.change(f"replace {target}")
            continue
        content = files.read_bytes(source)
        if content is None:
            raise SlipwayError(f"{source} is gone. Run again, which downloads it.")
        if files.write(target, content, 0o755):
            outcome.change(f"replace {target}")
    in_use = set(mentioned(_references(Layout(spec.data_dir))))
    for package, version in spec.versions.items():
        for old in _surplus(package, version, spec.before):
            if (package, old) not in in_use:
                directory = os.path.dirname(paths.program(package, old, ""))
                outcome.change(f"remove {directory}")
                if not check_mode:
                    shutil.rmtree(directory)
    return outcome


def _surplus(package: str, version: str, before: Mapping[str, str]) -> list[str]:
    """All versions but the one in use and the one before it. A version that was rolled back is not kept."""
    directory = f"{paths.PROGRAMS}/{package}"
    found = [name for name in os.listdir(directory) if numbers(name)] if os.path.isdir(directory) else []
    previous = before.get(package, version)
    if previous == version:
        previous = max((name for name in found if numbers(name) < numbers(version)), key=numbers, default="")
    return sorted(set(found) - {version, previous})


def _references(layout: Layout) -> Iterator[str]:
    """Texts that name programs which are still needed. Containers outlive the containerd that started them."""
    for name in installed.names(layout):
        good = installed.last_healthy(layout, name)
        yield from (file.content for file in good.files) if good else ()
    for socket, name in itertools.product((paths.CONTAINERD_SOCKET, paths.OWN_CONTAINERD_SOCKET), TASK_FILES):
        tasks = f"{os.path.dirname(socket)}/io.containerd.runtime.v2.task"
        yield from (files.read_text(path) or "" for path in glob.glob(f"{tasks}/*/*/{name}"))
    for path in glob.glob("/proc/[0-9]*/exe"):
        with contextlib.suppress(OSError):
            yield os.readlink(path)
