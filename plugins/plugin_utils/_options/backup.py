"""The formats of the snapshot options, and the checks between them."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...module_utils._base.go_duration import nanoseconds
from . import paths, scalars
from .report import Invalid, shown
from .table import OPTIONS

S3_OPTIONS = tuple(each.name for each in OPTIONS if each.name.startswith("etcd-s3-") and each.status == "effect")
READ_BY_SNAPSHOT = (
    *(each.name for each in OPTIONS if each.name.startswith(("etcd-s3", "etcd-snapshot-"))),
    "slipway_backup_passphrase",
    "slipway_snapshot_fetch",
)
NEEDS_PASSPHRASE = (
    "A snapshot holds the cluster's keys, so it leaves a server only encrypted.",
    "Set slipway_backup_passphrase, and keep a copy outside the cluster.",
)
_HOST = r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?"


def endpoint(value: Any) -> str:
    remedy = "Write s3.example or s3.example:9000. The bucket goes in etcd-s3-bucket."
    return scalars.matching(value, rf"(https?://)?{_HOST}/?", "an S3 endpoint", remedy).rstrip("/")


def folder(value: Any) -> str:
    parts = [part for part in scalars.text(value).split("/") if part]
    if {".", ".."} & set(parts):
        raise Invalid("A folder in a bucket cannot have . or .. in its path.", "Write it as clusters/first.")
    return "/".join(parts)


def proxy(value: Any) -> str:
    text = scalars.text(value)
    if not re.fullmatch(rf"(https?|socks5)://([^\s/]+@)?{_HOST}/?", text):
        raise Invalid("The value is not the URL of a proxy.", "Write it as http://proxy.example:3128.")
    return text


def duration(value: Any) -> str:
    text = scalars.text(str(value))
    if len(text) > 64 or not 10**9 <= (nanoseconds(text) or 0) <= 24 * 3600 * 10**9:
        raise Invalid(f"{shown(text)} is not a duration from 1s to 24h.", "Write a number and its unit, as in 5m.")
    return text


def source(value: Any) -> str:
    text = scalars.text(value)
    if len(text) > 4095 or ("://" in text and not re.fullmatch(r"s3://\w[\w.-]*/.*[^/]", text)):
        raise Invalid("The value is neither a path nor the address of a file in S3.", "Write s3://bucket/folder/name.")
    return text


def faults(option: Callable[[str], Any], passphrase: str) -> Iterator[tuple[str, str, str]]:
    """The options at fault, the problem and the remedy."""
    keys = ("etcd-s3-access-key", "etcd-s3-secret-key")
    if any(map(option, (*keys, "etcd-s3-session-token"))) and not all(map(option, keys)):
        given = next(filter(option, keys), "etcd-s3-session-token")
        missing = " and ".join(key for key in keys if not option(key))
        yield given, f"{given} is of no use without {missing}.", "Set the whole credential, or none of it."
    if option("etcd-s3-endpoint").startswith("https://") and option("etcd-s3-insecure"):
        yield "etcd-s3-insecure", "etcd-s3-insecure asks for HTTP, and etcd-s3-endpoint for HTTPS.", "Keep one."
    if option("etcd-s3") and not option("etcd-s3-bucket"):
        yield "etcd-s3", "etcd-s3 is on, but no bucket is named.", "Set etcd-s3-bucket."
    if option("etcd-s3") and not passphrase:
        yield "etcd-s3", f"etcd-s3 is on. {NEEDS_PASSPHRASE[0]}", NEEDS_PASSPHRASE[1]


def authority(value: Any) -> str:
    """A path, or PEM text. k3s takes the latter in base64."""
    text = scalars.string(value).strip()
    if text.startswith("/"):
        return paths.absolute(text)
    try:
        pem = text if text.startswith("-----") else base64.b64decode("".join(text.split()), validate=True).decode()
    except ValueError:
        pem = ""
    if "-----BEGIN " not in pem:
        raise Invalid("This is neither an absolute path nor a certificate in base64.", "Give one of them.")
    return "".join(scalars.certificates(pem))
