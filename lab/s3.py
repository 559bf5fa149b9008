"""SeaweedFS as an S3 service with one bucket."""

from __future__ import annotations

import json
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from . import prepare
from .layout import GATEWAY, PASSWORD, S3_PORT, STATE, USER
from .system import write

DATA = STATE / "s3"
_BUCKET = "backups"
_LOOPBACK = "127.0.0.1"
_FILER_PORT = 9888


def command() -> list[str | Path]:
    identity = {
        "name": USER,
        "credentials": [{"accessKey": USER, "secretKey": PASSWORD}],
        "actions": ["Admin", "Read", "Write", "List", "Tagging"],
    }
    write(DATA / "identities.json", json.dumps({"identities": [identity]}))
    flags = {
        "dir": DATA,
        "ip": _LOOPBACK,
        "ip.bind": _LOOPBACK,
        "master.volumeSizeLimitMB": 256,
        "master.raftHashicorp": "true",
        "volume.port": 9334,
        "volume.max": 64,
        "filer.port": _FILER_PORT,
        "filer.localSocket": DATA / "filer.sock",
        "s3": "true",
        "s3.ip.bind": GATEWAY,
        "s3.port": S3_PORT,
        "s3.port.iceberg": 0,
        "s3.localSocket": DATA / "s3.sock",
        "s3.config": DATA / "identities.json",
    }
    return [prepare.seaweedfs(), "-logtostderr", "server", *(f"-{name}={value}" for name, value in flags.items())]


def _filer(method: str, path: str) -> bool:
    connection = HTTPConnection(_LOOPBACK, _FILER_PORT, timeout=10)
    try:
        connection.request(method, path)
        return connection.getresponse().status < 300
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def make_bucket() -> bool:
    """Says whether the bucket is there now. To SeaweedFS, a bucket is a directory."""
    path = f"/buckets/{_BUCKET}/"
    return _filer("GET", path) or _filer("POST", path)
