"""Runs before each start of a unit, at boot too: waits for what it needs, then records what it starts from."""

from __future__ import annotations

import os
import time

from .._base import files, systemd
from .._base.errors import SlipwayError
from .._base.journal import say
from .._base.paths import Layout
from .._components import health_checks, installed
from .._host import managed_files
from .._model.component import digest_of

QUICK_PAUSE, SLOW_PAUSE, QUICK_TRIES = 0.3, 2.0, 200


def main(data_dir: str, name: str) -> None:
    component = installed.manifest(Layout(data_dir), name)
    if component is None:
        raise SlipwayError(f"{name} is not recorded in {data_dir}. Run site.yml.")
    for condition in component.start_conditions:
        said, tries = "", 0
        while problem := health_checks.problem(condition):
            if problem != said:
                say(f"Waiting: {problem}")
            said, tries = problem, tries + 1
            time.sleep(QUICK_PAUSE if tries < QUICK_TRIES else SLOW_PAUSE)
    for target, source in component.copies.items():
        files.write(target, files.read_bytes(source) or b"")
    # With a unit file that systemd has not read, the process is not what the disk says.
    outdated = systemd.unit(component.unit).outdated
    started = {
        "digest": "outdated" if outdated else digest_of(map(managed_files.on_disk, component.files)),
        "invocation": os.environ.get("INVOCATION_ID", ""),
    }
    files.write_json(installed.running_file(name), started)
