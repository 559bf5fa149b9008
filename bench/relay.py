"""An ssh ProxyCommand that holds back what it carries, for kernels that have no netem."""

from __future__ import annotations

import os
import queue
import shlex
import socket
import sys
import threading
import time
from collections.abc import Callable

ROUND_TRIP = 0.05
BLOCK = 1 << 16


def proxy_command() -> str:
    return f"ProxyCommand={shlex.join([sys.executable, '-I', __file__])} %h %p"


def carry(read: Callable[[], bytes], write: Callable[[bytes], object], delay: float) -> None:
    """Reading goes on while a block is held, so the delay is latency and limits no bandwidth."""
    held: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def take() -> None:
        try:
            while block := read():
                held.put((time.monotonic() + delay, block))
        finally:
            held.put((0, b""))

    threading.Thread(target=take, daemon=True).start()
    for due, block in iter(held.get, (0, b"")):
        time.sleep(max(0, due - time.monotonic()))
        write(block)


def main(host: str, port: str) -> None:
    server = socket.create_connection((host, int(port)))
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def to_server() -> None:
        carry(lambda: os.read(0, BLOCK), server.sendall, ROUND_TRIP / 2)
        server.shutdown(socket.SHUT_WR)

    def to_client(block: bytes) -> None:
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()

    threading.Thread(target=to_server, daemon=True).start()
    carry(lambda: server.recv(BLOCK), to_client, ROUND_TRIP / 2)


if __name__ == "__main__":
    main(*sys.argv[1:])
