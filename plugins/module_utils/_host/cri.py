"""The two calls that ask a container runtime for an image, as the kubelet does.

Only a pull through the CRI follows all of a runtime's mirrors and logins, and a host's releases bring no client for
it. gRPC over a Unix socket needs little of HTTP/2 when each connection makes one small call.
"""

from __future__ import annotations

import socket
import struct
import time
from typing import IO

from .._base.errors import SlipwayError

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY = 0, 1, 3, 4, 6, 7
END_STREAM, ACKNOWLEDGED, END_HEADERS = 1, 1, 4
STREAM = 1
# Before each message: whether it is compressed, and its length.
PREFIX = struct.Struct(">BI")


def has_image(path: str, image: str) -> bool:
    return bool(_call(path, "ImageStatus", image, 30))


def pull(path: str, image: str, limit: float) -> bool:
    """Whether it worked. The runtime logs why not."""
    return _call(path, "PullImage", image, limit) is not None


def first_field(content: bytes) -> bytes:
    """A protobuf message whose field number 1 is this text or message."""
    size, length = len(content), bytearray()
    while size > 0x7F:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return b"\x0a" + bytes([*length, size]) + content


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def _call(path: str, method: str, image: str, limit: float) -> bytes | None:
    """The answer's message, or None where the runtime answers with an error."""
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": f"/runtime.v1.ImageService/{method}",
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
    }
    # Each as a literal that is neither indexed nor compressed.
    block = b"".join(f"\0{chr(len(name))}{name}{chr(len(value))}{value}".encode() for name, value in headers.items())
    message = first_field(first_field(image.encode()))
    request = (
        _frame(SETTINGS, 0, 0),
        _frame(HEADERS, END_HEADERS, STREAM, block),
        _frame(DATA, END_STREAM, STREAM, PREFIX.pack(0, len(message)) + message),
    )
    try:
        with socket.socket(socket.AF_UNIX) as channel, channel.makefile("rb") as incoming:
            channel.settimeout(limit)
            channel.connect(path)
            channel.sendall(PREFACE + b"".join(request))
            body = _answer(channel, incoming, time.monotonic() + limit)
    except socket.timeout:
        raise SlipwayError(f"The runtime at {path} has not answered for {image} in {limit:.0f} s.") from None
    except OSError as error:
        raise SlipwayError(f"The runtime at {path} cannot be asked for {image}: {error.strerror or error}.") from None
    return body[PREFIX.size :] if body else None


def _answer(channel: socket.socket, incoming: IO[bytes], deadline: float) -> bytes:
    body = b""
    while True:
        channel.settimeout(max(0.001, deadline - time.monotonic()))
        head = incoming.read(9)
        if len(head) < 9 or head[3] in (RESET, GO_AWAY):
            raise OSError("it closed the connection")
        kind, flags, payload = head[3], head[4], incoming.read(int.from_bytes(head[:3], "big"))
        if kind in (SETTINGS, PING) and not flags & ACKNOWLEDGED:
            channel.sendall(_frame(kind, ACKNOWLEDGED, 0, payload if kind == PING else b""))
        if kind == DATA:
            body += payload
        if kind in (DATA, HEADERS) and flags & END_STREAM:
            return body
