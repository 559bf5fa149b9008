"""Slipway's own metrics, for Prometheus. They are read from the disk at each request."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import socket
import time
from collections.abc import Callable, Iterator, Mapping

from .._base import files, paths
from .._base.errors import describe
from .._base.journal import say
from .._base.paths import Layout
from .._base.process import run
from .._pki import pem

PATIENCE, RETRY_SECONDS = 2, 30
# With its labels, and its value.
Sample = tuple[str, int]


def _snapshots(layout: Layout) -> Iterator[Sample]:
    settings = files.read_whole_json(layout.config("snapshot.json"), {})
    if not settings:
        return
    pattern = re.compile(rf"-{re.escape(settings['access']['node_name'])}-(\d{{1,11}})\.tar(\.gz)?$")
    saved = filter(None, map(pattern.search, glob.glob(f"{glob.escape(settings['directory'])}/*")))
    yield "slipway_snapshot_last_success_timestamp_seconds", max((int(each[1]) for each in saved), default=0)
    state = run(["systemctl", "show", "--value", "--property=Result", "slipway-snapshot.service"], check=False).stdout
    yield "slipway_snapshot_failed", state.strip() not in ("", "success")


def _certificates(layout: Layout) -> Iterator[Sample]:
    own = [
        path for place in (layout.leaf(""), layout.key("")) for path in sorted(glob.glob(f"{glob.escape(place)}*.crt"))
    ]
    named = {os.path.basename(path).removesuffix(".crt"): path for path in own}
    for name, path in {**named, "kubelet": paths.KUBELET_CLIENT, "kubelet-serving": paths.KUBELET_SERVING}.items():
        if re.fullmatch(r"[\w-]+", name) and (end := pem.expiry(path)):
            yield f'slipway_certificate_expiry_timestamp_seconds{{name="{name}"}}', end


def page(layout: Layout, live: Mapping[str, bool]) -> str:
    lines, typed = [], set()
    for sample, value in (*live.items(), *_snapshots(layout), *_certificates(layout)):
        if (name := sample.partition("{")[0]) not in typed:
            typed.add(name)
            lines.append(f"# TYPE {name} gauge")
        lines.append(f"{sample} {value:d}")
    return "".join(f"{line}\n" for line in lines)


def _answer(connection: socket.socket, text: Callable[[], str]) -> None:
    connection.settimeout(PATIENCE)
    found = connection.recv(8192).split()[:2] == [b"GET", b"/metrics"]
    body = text() if found else "Only /metrics is here.\n"
    head = f"HTTP/1.0 {'200 OK' if found else '404 Not Found'}\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n"
    connection.sendall(f"{head}{body}".encode())


def serve(address: str, text: Callable[[], str]) -> None:
    """Not with http.server, which would add a tenth to the service's memory. No error here ends the service."""
    said = ""
    while True:
        try:
            with socket.create_server((address, paths.METRICS_PORT)) as listener:
                while True:
                    with listener.accept()[0] as connection, contextlib.suppress(OSError):
                        _answer(connection, text)
        except Exception as error:
            if describe(error) != said:
                say(f"Cannot serve metrics on port {paths.METRICS_PORT}: {(said := describe(error))}")
            time.sleep(RETRY_SECONDS)
