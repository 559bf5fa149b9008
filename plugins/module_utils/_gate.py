"""Runs before each start of a unit, at boot too: waits for what it needs, then records what it starts from."""

from __future__ import annotations

import os
import time

from . import _files, _health, _installed, _systemd
from ._component import digest_of
from ._errors import SlipwayError
from ._journal import say
from ._layout import Layout

QUICK_PAUSE, SLOW_PAUSE, QUICK_TRIES = 0.3, 2.0, 200


def main(data_dir: str, name: str) -> None:
    component = _installed.manifest(Layout(data_dir), name)
    if component is None:
        raise SlipwayError(f"{name} is not recorded in {data_dir}. Run site.yml.")
    for gate in component.gates:
        said, tries = "", 0
        while problem := _health.problem(gate):
            if problem != said:
                say(f"Waiting: {problem}")
            said, tries = problem, tries + 1
            time.sleep(QUICK_PAUSE if tries < QUICK_TRIES else SLOW_PAUSE)
    for target, source in component.copies.items():
        _files.write(target, _files.read_bytes(source) or b"")
    # With a unit file that systemd has not read, the process is not what the disk says.
    outdated = _systemd.unit(component.unit).outdated
    started = {
        "digest": "outdated" if outdated else digest_of(file.on_disk() for file in component.files),
        "invocation": os.environ.get("INVOCATION_ID", ""),
    }
    _files.write_json(_installed.running_file(name), started)
