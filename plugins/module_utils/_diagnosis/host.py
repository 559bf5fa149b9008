"""What status asks of each host beyond its survey."""

from __future__ import annotations

import os
import re
import time

from .._base import files, paths, systemd
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._components import converge, health_checks, installed
from .._model.status_steps import ExamineHost
from . import redaction

LOG_LINES = 4
TIMER = f"{paths.UNITS}/slipway-snapshot.timer"
# A snapshot that is due takes a while to appear.
GRACE_SECONDS = 600


def examine(spec: ExamineHost, check_mode: bool) -> Outcome:
    layout, components = Layout(spec.data_dir), {}
    secrets = redaction.secrets_on_host(layout) if spec.unhealthy else []
    for name in spec.unhealthy:
        if component := installed.manifest(layout, name):
            unit = systemd.unit(component.unit)
            state = health_checks.problem(component.health, unit.pid) if unit.active else "it is not running"
            log = "\n".join(converge.log_of(component).splitlines()[-LOG_LINES:])
            components[name] = {"unit": component.unit, "state": state, "log": redaction.redact(log, secrets)}
    return Outcome(
        output={"components": components, "sync": files.read_whole_json(paths.SYNC_STATUS, {}).get("problem", "")}
    )


def snapshot_is_late(last: float) -> bool:
    """Whether the schedule has called for one since the last. Before the first, it counts from the timer's start."""
    calendars = re.findall(r"^OnCalendar=(.*)", files.read_text(TIMER) or "", re.MULTILINE)
    if not calendars:
        return False
    base = max(last, os.path.getmtime(TIMER))
    shown = run(
        ["systemd-analyze", "calendar", f"--base-time=@{int(base)}", *calendars], env={"TZ": "UTC"}, check=False
    )
    due = re.findall(r"Next elapse: \w+ (\S+ \S+) UTC", shown.stdout)
    return any(each < time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() - GRACE_SECONDS)) for each in due)
