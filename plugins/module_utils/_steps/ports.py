"""Finds ports of other hosts that a firewall or a missing route keeps from this one."""

from __future__ import annotations

import socket
from concurrent.futures import ThreadPoolExecutor

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.urls import join
from .._model.host_steps import CheckPorts

TIMEOUT = 4
PARALLEL = 64


def check(spec: CheckPorts, check_mode: bool) -> Outcome:
    with ThreadPoolExecutor(PARALLEL) as pool:
        causes = list(pool.map(lambda target: _cause(target.address, target.port), spec.targets))
    closed = [
        f"{target.host} at {join(target.address, target.port)} ({cause})"
        for target, cause in zip(spec.targets, causes)
        if cause
    ]
    if closed:
        raise SlipwayError(
            f"It cannot reach {', '.join(closed)}. Open those TCP ports between the nodes, or set node-ip. "
            "A firewall that Slipway manages is opened only on the hosts inside --limit."
        )
    return Outcome()


def _cause(address: str, port: int) -> str:
    try:
        socket.create_connection((address, port), TIMEOUT).close()
    except ConnectionRefusedError:
        return ""  # The host answered. Nothing listens there yet.
    except OSError as error:
        return error.strerror or "no answer"
    return ""
