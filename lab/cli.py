"""The command line of lab/lab."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import network, ssh
from .layout import (
    DEFAULT_KIND,
    JUMP,
    KINDS,
    KUBECONFIG,
    LOCK,
    SERVICES,
    STATE,
    TOOLS,
    VERSIONS,
    Builds,
    Host,
    existing_hosts,
)
from .system import Daemon, LabError, hide_proxies, locked, say

_HOST_COMMANDS = {
    "remove": "destroy hosts and drop them from the inventory",
    "stop": "cut the power",
    "start": "power on",
    "wipe": "replace by fresh machines",
    "nic": "add eth1, on 203.0.113.0/24",
}


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of hosts")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lab/lab", description="Real hosts on one machine. See docs/development/lab.md."
    )
    add = parser.add_subparsers(dest="command", required=True, metavar="COMMAND").add_parser

    up = add("up", help="start fresh hosts, replacing any others, and write .lab/inventory.yml")
    up.add_argument("--servers", type=_count, default=1, metavar="N", help="s1.. (default 1)")
    up.add_argument("--agents", type=_count, default=0, metavar="M", help="a1.. (default 0)")
    up.add_argument("--jump", action="store_true", help="also j1 and .lab/inventory-jump.yml")

    new = add("add", help="make fresh hosts and add them to the inventory")
    new.add_argument("hosts", nargs="+", metavar="HOST")
    for command in (up, new):
        command.add_argument("--kind", choices=KINDS, default=DEFAULT_KIND, help="a container, or a virtual machine")

    execute = add("exec", help="run a command in the lab's network", usage="%(prog)s [--outside] -- COMMAND...")
    execute.add_argument("--outside", action="store_true", help="from where only j1 can be reached")
    execute.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")

    login = add("ssh", help="run a command, or a shell, as root on a host", usage="%(prog)s HOST [COMMAND...]")
    login.add_argument("host", metavar="HOST")
    login.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")

    for name, summary in _HOST_COMMANDS.items():
        add(name, help=summary).add_argument("hosts", nargs="+", metavar="HOST")
    cmdline = add("cmdline", help="add to a virtual machine's kernel command line, from its next `start`")
    cmdline.add_argument("host", metavar="HOST")
    cmdline.add_argument("words", nargs="*", metavar="WORD")
    service = add("service", help="start or stop services at the gateway")
    service.add_argument("action", choices=("start", "stop"))
    service.add_argument("services", nargs="+", choices=SERVICES)
    add("log", help="print a service's access log").add_argument("service", choices=SERVICES)
    add("versions", help="serve a set of releases, and print its variables").add_argument("name", choices=VERSIONS)
    add("down", help="remove the lab; the cache stays")
    return parser


def _enter(namespace: Path = network.INSIDE) -> None:
    Builds.required()
    if not network.exists():
        raise LabError("The lab's network is gone. Start it again with `lab/lab up`.")
    network.enter(namespace)


def _existing(name: str) -> Host:
    host = Host(name)
    if not host.directory.exists():
        raise LabError(f"There is no host {name}. The lab has: {' '.join(h.name for h in existing_hosts()) or 'none'}.")
    return host


def _become(argv: list[str]) -> NoReturn:
    # Python ignores these, and a new program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        say(f"cannot run {argv[0]}: {error.strerror}")
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def _execute(words: list[str], outside: bool) -> NoReturn:
    argv = words[1:] if words[:1] == ["--"] else words
    if not argv:
        raise LabError("Name a command, as in `lab/lab exec -- kubectl get nodes`.")
    _enter(network.OUTSIDE if outside else network.INSIDE)
    if outside and not JUMP.directory.exists():
        raise LabError("The lab has no jump host. Start it with `lab/lab up --jump`.")
    hide_proxies()
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(TOOLS), os.environ["PATH"]])
    os.environ["KUBECONFIG"] = str(KUBECONFIG)
    _become(argv)


def _change(arguments: argparse.Namespace) -> None:
    # Imported late: `ssh` and `exec` are called often and need none of it.
    from . import commands

    # Hosts' files are read by their other users, whatever the caller prefers.
    os.umask(0o022)
    with locked(LOCK):
        if arguments.command == "up":
            commands.up(arguments.servers, arguments.agents, arguments.jump, arguments.kind)
        elif arguments.command == "down":
            commands.down()
        elif arguments.command == "versions":
            _enter()
            print(json.dumps(commands.versions(arguments.name)))
        elif arguments.command == "service":
            _enter()
            commands.service(arguments.action, arguments.services)
        elif arguments.command == "add":
            _enter()
            commands.add([Host(name) for name in arguments.hosts], arguments.kind)
        elif arguments.command == "cmdline":
            _enter()
            commands.cmdline(_existing(arguments.host), arguments.words)
        else:
            _enter()
            getattr(commands, arguments.command)([_existing(name) for name in arguments.hosts])


def main() -> int:
    arguments = _parser().parse_args()
    try:
        if arguments.command == "exec":
            _execute(arguments.words, arguments.outside)
        elif arguments.command == "ssh":
            _enter()
            _become(ssh.command(_existing(arguments.host), *arguments.words))
        elif arguments.command == "log":
            Builds.required()
            log = Daemon(STATE, "mirror" if arguments.service == "apt" else arguments.service).log
            _become(["cat", str(log)])
        else:
            _change(arguments)
    except (LabError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted; run the command again to finish it")
        return 130
    return 0
