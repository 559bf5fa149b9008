"""Scripts that run ctr, etcdctl and crictl with this host's sockets and certificates."""

from __future__ import annotations

import shlex
from collections.abc import Mapping

from ...module_utils._base import paths
from .registries import HEADER

# etcdctl refuses a setting that it is given both as a flag and in the environment.
_UNLESS_FLAG = 'case " $*" in *" --{flag}"[=\\ ]*) ;; *) {export} ;; esac'


def _setting(name: str, value: str) -> str:
    export = f'[ -n "${name}" ] || export {name}={shlex.quote(value)}'
    flag = name.removeprefix("ETCDCTL_").lower()
    return _UNLESS_FLAG.format(flag=flag, export=export) if name.startswith("ETCDCTL_") else export


def script(name: str, package: str, environment: Mapping[str, str]) -> str:
    """It runs the newest version on the host, so an upgrade does not change it. What the caller sets wins."""
    settings = "".join(f"{_setting(key, value)}\n" for key, value in environment.items() if value)
    return f'#!/bin/sh\n{HEADER}{settings}exec "$(ls -v {paths.program(package, "*", name)} | tail -n 1)" "$@"\n'
