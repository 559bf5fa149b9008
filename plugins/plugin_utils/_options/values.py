"""Turns what was written for an option into its typed, checked value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ...module_utils._base.args import build_args
from ...module_utils._etcd.config_file import parse_etcd_args
from .._formats import tokens
from .._formats.cron import to_calendar
from . import backup, datastore, names, network, paths, runtimes, scalars
from .option import Option
from .report import Invalid, kind_of, nearest, shown
from .table import BY_NAME


class Type(NamedTuple):
    title: str
    read: Callable[[Any], Any]
    splits_at_commas: bool = True
    identity: Callable[[str], str] | None = str  # of list items: a later one replaces its equal. None keeps repeats


def token(value: Any) -> str:
    text = scalars.string(value).strip()
    # base64 breaks a long secret into lines, so those are allowed.
    scalars.text(re.sub(r"[\r\n]", "", text))
    tokens.parse(text)
    return text.replace("\r\n", "\n")


def _cron(value: Any) -> str:
    text = " ".join(scalars.string(value).split())
    to_calendar(text)
    return text


def _pattern(title: str, pattern: str, example: str) -> Type:
    return Type(title, partial(scalars.matching, pattern=pattern, what=f"a valid {title}", remedy=f"Write {example}."))


def _registry(value: Any) -> str:
    pattern = r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[a-z0-9._-]+)*/?"
    remedy = "Write registry.example or registry.example:5000, without https://."
    return scalars.matching(value, pattern, "a registry", remedy).rstrip("/")


TYPES = {
    "text": Type("text", scalars.text, False),
    "choice": Type("choice", scalars.text),
    "bool": Type("boolean", scalars.boolean),
    "count": Type("number", scalars.number),
    "port": Type("port", scalars.port),
    "port-range": Type("port range", scalars.port_range),
    "mode": Type("octal mode", scalars.mode),
    "token": Type("secret", token),
    "cron": Type("cron schedule", _cron),
    "path": Type("path", paths.absolute),
    "ca": Type("path or base64", backup.authority),
    "runtime": Type("name", runtimes.name),
    "lasting-path": Type("path", paths.lasting),
    "data-dir": Type("path", paths.data_dir),
    "socket": Type("socket", paths.socket),
    "url": Type("https URL", network.server_url),
    "endpoint": Type("host and port", backup.endpoint),
    "etcd-url": Type("URL", datastore.endpoint),
    "proxy": Type("URL", backup.proxy),
    "folder": Type("path", backup.folder),
    "duration": Type("duration", backup.duration),
    "address": Type("IP address", network.address),
    "listen-address": Type("IP address", network.listen_address),
    "range": Type("address range", network.address_range),
    "dns-name": Type("DNS name", network.dns_name),
    "host": Type("name or address", network.certificate_name),
    "node-name": Type("name", names.node_name),
    "label": Type("label", names.label, identity=names.label_identity),
    "taint": Type("taint", names.taint, identity=names.taint_identity),
    "argument": Type("argument", scalars.verbatim, False, None),
    "registry": Type("registry", _registry),
    "word": _pattern("name", r"\w[\w.-]{0,127}", "letters, digits, dots, hyphens and underscores only"),
    "group": _pattern("group", r"\w[\w.@ -]{0,127}\$?", "the name or number of a group on the host"),
    "interface": _pattern("interface name", r"[\w.:+-]{1,15}", "it as `ip link` shows it, such as eth1"),
    "image": _pattern("image", r"[\w\[][\w.:/\[\]-]*(?<![:/])(@sha256:[0-9a-f]{64})?", "registry.example/pause:3.10"),
    "vmodule": _pattern("pattern list", r"[^\s=,]+=\d+(,[^\s=,]+=\d+)*", "pattern=N, with commas between several"),
}


def read_scalar(option: Option, written: Any) -> Any:
    if isinstance(written, list) and len(written) == 1:
        written = written[0]
    if isinstance(written, (list, dict)):
        raise Invalid(f"This takes one value, not {kind_of(written)}.", "Give one, and quote it if it holds `: `.")
    return _read_item(option.name, written)


def list_items(option: Option, written: Any) -> list[Any]:
    """The items of a list, still unchecked. A scalar counts as a list of one."""
    items: list[Any] = []
    for item in written if isinstance(written, list) else [written]:
        if isinstance(item, str) and TYPES[option.item_type].splits_at_commas:
            items += scalars.comma_separated(item)
        elif not scalars.is_empty(item):
            items.append(item)
    return items


def read_item(option: Option, item: Any) -> str:
    if isinstance(item, (list, dict)):
        raise Invalid(f"An item is {kind_of(item)}, not text.", "Write each item as one quoted string, as in 'a=b'.")
    return _read_item(option.name, item)


def without_repeats(option: Option, items: Iterable[str]) -> tuple[str, ...]:
    identity = TYPES[option.item_type].identity
    return tuple({identity(item): item for item in items}.values() if identity else items)


@lru_cache(maxsize=4096, typed=True)
def _read_item(name: str, written: Any) -> Any:
    option = BY_NAME[name]
    value = TYPES[option.item_type].read(written)
    if option.choices and value not in option.choices:
        meant = nearest(value.lower(), option.choices, 0.75)
        raise Invalid(
            f"{shown(value)} is not one of {', '.join(option.choices)}. {option.reason}".strip(),
            f"Did you mean {meant}?" if meant else option.alternative or "Choose from those.",
        )
    return value


@lru_cache(maxsize=256)
def check_arguments(name: str, items: tuple[str, ...]) -> None:
    if name == "etcd-arg":
        parse_etcd_args(list(items))
    else:
        build_args({}, list(items))
