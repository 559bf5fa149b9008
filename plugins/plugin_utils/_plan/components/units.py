"""A program as every executor is given it, and the systemd unit that runs one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.args import mask
from ....module_utils._base.unit_text import environment_file, exec_line, path_value
from ....module_utils._model.checks import Check, UnitRuns
from ....module_utils._model.component import Component, File
from ..._formats.registries import HEADER
from ..state.node import Node
from . import proxy

# The CIS benchmark wants their definitions readable by root alone.
PRIVATE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet")


@dataclass(frozen=True)
class Program:
    name: str
    description: str
    argv: Sequence[str]
    files: Sequence[File] = ()
    start_conditions: Sequence[Check] = ()
    health: Check = field(default_factory=UnitRuns)
    copies: dict[str, str] = field(default_factory=dict)
    # Units that start before this one and, at shutdown, stop after it.
    after: Sequence[str] = ()
    prepare: Sequence[str] = ()
    directives: Sequence[str] = ()
    # Digests of things that the program reads once, at its start, and that are not its own files.
    reads: Mapping[str, str] = field(default_factory=dict)
    uses_proxy: bool = False
    log: str = ""
    disabled: bool = False
    # With one, an executor of containers runs the program from it. Those of Kubernetes and etcd need none.
    image: str = ""
    # It tells systemd when it has started.
    notifies: bool = False


def node_tool(node: Node, *arguments: str) -> list[str]:
    return [node.host.survey.python, "-I", paths.NODE_TOOL, *arguments]


def service(node: Node, cluster: Mapping[str, Any], program: Program, peers: Sequence[str] = ()) -> Component:
    unit, files = f"slipway-{program.name}.service", list(program.files)
    log = program.log or ("" if node["alsologtostderr"] else node["log"])
    directives = list(program.directives)
    env = proxy.environment(node, cluster, peers) if program.uses_proxy else {}
    if env:
        files.append(File(node.layout.config(f"{program.name}.env"), environment_file(env), secret=True))
        directives.append(f"EnvironmentFile={path_value(files[-1].path)}")
    if log:
        directives.append(f"StandardOutput=append:{path_value(log)}")
    after = " ".join(["network-online.target", *(f"slipway-{name}.service" for name in program.after)])
    lines = [
        *(f"# {what}: {digest}" for what, digest in program.reads.items()),
        "[Unit]",
        f"Description=Slipway: {program.description}",
        "Wants=network-online.target",
        f"After={after}",
        f"RequiresMountsFor={exec_line([node.layout.data])}",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        f"Type={'notify' if program.notifies else 'exec'}",
        f"ExecStartPre={exec_line(node_tool(node, 'gate', node.layout.data, program.name))}",
        *([f"ExecStartPre={exec_line(program.prepare)}"] if program.prepare else []),
        f"ExecStart={exec_line(program.argv)}",
        f"SyslogIdentifier=slipway-{program.name}",
        "Restart=always",
        "RestartSec=2",
        "TimeoutStartSec=infinity",
        *directives,
        "",
        "[Install]",
        "WantedBy=multi-user.target",
    ]
    text = HEADER + "\n".join(lines) + "\n"
    secret = mask(text) != text
    files.append(File(f"{paths.UNITS}/{unit}", text, 0o600 if secret or program.name in PRIVATE else 0o644, secret))
    return Component(
        program.name,
        unit,
        tuple(files),
        tuple(program.start_conditions),
        program.health,
        program.copies,
        log,
        program.disabled,
    )


def timer(
    name: str, description: str, argv: Sequence[str], calendars: Sequence[str], files: Sequence[File]
) -> Component:
    unit = f"slipway-{name}"
    heading = f"{HEADER}[Unit]\nDescription=Slipway: {description}\n\n"
    job = f"{heading}[Service]\nType=oneshot\nExecStart={exec_line(argv)}\n"
    schedule = "".join(f"OnCalendar={calendar}\n" for calendar in calendars)
    clock = f"{heading}[Timer]\n{schedule}AccuracySec=1s\nRandomizedDelaySec=5\n\n[Install]\nWantedBy=timers.target\n"
    own = (File(f"{paths.UNITS}/{unit}.service", job, 0o644), File(f"{paths.UNITS}/{unit}.timer", clock, 0o644))
    return Component(name, f"{unit}.timer", (*files, *own))
