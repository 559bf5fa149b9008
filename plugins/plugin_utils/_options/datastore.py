"""The format of `datastore-endpoint`, and what an external etcd means for a server's other options."""

from __future__ import annotations

import re
from collections.abc import Mapping
from ipaddress import IPv6Address
from typing import Any

from . import scalars
from .option import Given
from .report import Invalid, Report
from .table import BY_NAME

ENDPOINT = "datastore-endpoint"
FILES = ("datastore-cafile", "datastore-certfile", "datastore-keyfile")
MOST_ENDPOINTS = 32
YOUR_JOB = "The cluster's data is in an external etcd, whose snapshots and restores are the job of whoever runs it."
_FORM = "Write https://etcd.example:2379, with commas between several."
_THROUGH_KINE = re.compile(r"(?i)(mysql|postgres|postgresql|sqlite|litestream|nats|jetstream):")
_URL = re.compile(r"(https?)://((?:[a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_][a-z0-9_-]{0,62}\.?|\[[0-9a-f:.]+\]):(\d+)/?")


def endpoint(value: Any) -> str:
    """No message quotes the value, as a database's address holds its password."""
    text = scalars.text(value).lower()
    if _THROUGH_KINE.match(text):
        raise Invalid(
            "SQL and NATS datastores are not supported: the upstream API server stores its data only in etcd.",
            "Give an etcd's address, or remove the option to run etcd on the servers.",
        )
    if "@" in text:
        raise Invalid("The API server cannot log in to etcd by password.", "Use datastore-certfile and -keyfile.")
    found = _URL.fullmatch(text) if len(text) <= 300 else None
    if not found or not _is_host(found[2]):
        raise Invalid("An item is not the URL of an etcd, with its port.", _FORM)
    return f"{found[1]}://{found[2]}:{scalars.port(found[3])}"


def _is_host(host: str) -> bool:
    try:
        return not host.startswith("[") or bool(IPv6Address(host[1:-1]))
    except ValueError:
        return False


def check(given: Mapping[str, Given], report: Report) -> None:
    def fault(key: str, problem: str, remedy: str) -> None:
        report.fault(given[key].origin, problem, remedy)

    if ENDPOINT in report.unreadable:
        return
    urls = given[ENDPOINT].value if ENDPOINT in given else ()
    plain = [url for url in urls if url.startswith("http://")]
    files = [key for key in FILES if key in given]
    if len(urls) > MOST_ENDPOINTS:
        fault(ENDPOINT, f"{ENDPOINT} has more than {MOST_ENDPOINTS} addresses.", "List the members of one etcd.")
    elif plain and len(plain) < len(urls):
        fault(ENDPOINT, f"{ENDPOINT} mixes http and https.", "Use https for all.")
    elif len(plain) == len(urls):
        for key in files:
            fault(key, f"{key} has no effect without an https address in {ENDPOINT}.", "Set one, or remove this.")
        if plain:
            report.warn(given[ENDPOINT].origin, "Without https, whoever reaches that etcd controls the cluster.")
    elif len(pair := set(FILES[1:]) & {*files, *report.unreadable}) == 1 and (key := pair.pop()) in given:
        fault(key, f"{' and '.join(FILES[1:])} go together.", "Set both, or neither.")
    for key, entry in given.items() if urls else ():
        if key.startswith("etcd-") and key != "etcd-disable-snapshots" and entry.value != BY_NAME[key].default:
            why = YOUR_JOB if key.startswith(("etcd-s3", "etcd-snapshot")) else "No etcd runs on the servers."
            fault(key, f"{key} has no effect with {ENDPOINT}. {why}", "Remove it.")
