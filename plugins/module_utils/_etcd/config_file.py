"""etcd's configuration file."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._base import files
from .._base.errors import SlipwayError
from .._base.go_duration import nanoseconds

DIRECTORY_MODE = 0o700
FILE_MODE = 0o600

_OMITTED_WHEN_EMPTY = (
    "name",
    "data_dir",
    "initial_advertise_peer_urls",
    "initial_cluster",
    "initial_cluster_state",
    "initial_cluster_token",
    "listen_client_urls",
    "listen_metrics_urls",
    "listen_peer_urls",
    "advertise_client_urls",
    "snapshot_count",
    "force_new_cluster",
)
# Always written, and etcd does not start with a zero or an empty value for them.
DEFAULTS = {"heartbeat_interval": 500, "election_timeout": 5000, "logger": "zap", "log_outputs": ["stderr"]}
_SECURITY_SECTIONS = ("client_transport_security", "peer_transport_security")
_SECURITY = {"cert_file": "", "key_file": "", "client_cert_auth": False, "trusted_ca_file": ""}

# Keys whose type in the file cannot be told from their name or value.
_MILLISECONDS = ("heartbeat-interval", "election-timeout")
_LISTS = ("log-outputs", "cipher-suites")
_TEXTS = ("auto-compaction-retention", "name", "initial-cluster-token")
# Flags that the file has only inside a section. At the top level etcd would ignore them without a word.
_NESTED_FLAG = re.compile(
    r"(?:peer-)?(?:(?:client-)?(?:cert|key)-file|client-cert-auth|trusted-ca-file|auto-tls)|.*cert-allowed-.*"
)

_PLAIN = re.compile(r"[A-Za-z/](?:[\w./:=,@-]*[\w/])?", re.ASCII)
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


@dataclass(frozen=True)
class Written:
    path: str
    changed: bool
    diff: list[dict[str, Any]]


def render(options: Mapping[str, Any]) -> str:
    unknown = sorted(set(options) - {*_OMITTED_WHEN_EMPTY, *DEFAULTS, *_SECURITY_SECTIONS, "extra"})
    if unknown:
        raise SlipwayError(f"Unknown etcd options: {', '.join(unknown)}. Put other keys of the file under `extra`.")
    document = {key: value for key in _OMITTED_WHEN_EMPTY if (value := _joined(options.get(key)))}
    document.update({key: options.get(key) or default for key, default in DEFAULTS.items()})
    for section in _SECURITY_SECTIONS:
        given = options.get(section) or {}
        if set(given) - set(_SECURITY):
            raise SlipwayError(f"{section} takes only {', '.join(_SECURITY)}. Remove the other keys.")
        document[section] = _dashed({key: given.get(key) or empty for key, empty in _SECURITY.items()})
    document = _dashed(document)
    for key, value in sorted(_dashed(options.get("extra") or {}).items()):
        both_sections = isinstance(value, Mapping) and isinstance(document.get(key), Mapping)
        document[key] = {**document[key], **_dashed(value)} if both_sections else value
    if document.get("auto-compaction-retention"):
        # The flag has this default. The file has none, and etcd exits without a mode.
        document.setdefault("auto-compaction-mode", "periodic")
    return "".join(_lines(document, ""))


def write(options: Mapping[str, Any], check_mode: bool = False) -> Written:
    """Writes `<data_dir>/config`, and closes the directory to other users."""
    directory = options.get("data_dir") or ""
    if not os.path.isabs(directory):
        raise SlipwayError(f"data_dir is {directory!r}. Give an absolute path.")
    path, text = os.path.join(directory, "config"), render(options)
    try:
        if os.path.lexists(directory) and not os.path.isdir(directory):
            raise SlipwayError(f"data_dir {directory} is not a directory. Move it away, or choose another path.")
        if os.path.isdir(path):
            raise SlipwayError(f"{path} is a directory, where etcd's configuration belongs. Move it away.")
        diff = _differences(directory, path, text)
        if diff and not check_mode:
            files.make_directory(os.path.normpath(directory), DIRECTORY_MODE)
            os.chmod(directory, DIRECTORY_MODE)
            files.write(path, text, FILE_MODE)
    except OSError as error:
        raise SlipwayError(
            f"Cannot write {path}: {error.strerror}. Check the path and the free space, and use `become`."
        ) from None
    return Written(path, bool(diff), diff)


def parse_etcd_args(items: Iterable[str]) -> dict[str, Any]:
    """k3s's `etcd-arg` items as top-level keys of the file. The last item for a key wins."""
    extra = {}
    for position, item in enumerate([items] if isinstance(items, str) else items, 1):
        key, sign, value = item.lstrip("-").partition("=") if isinstance(item, str) else ("", "", "")
        if not sign or not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", key):
            raise SlipwayError(
                f"etcd-arg number {position} is not `key=value`. Write it so, with `=true` for a switch, "
                "and the key in lower case with dashes."
            )
        if _NESTED_FLAG.fullmatch(key):
            raise SlipwayError(f"etcd-arg {key} has no effect at the top level of etcd's file. Remove it.")
        extra[key] = _typed(key, value)
    return extra


def _typed(key: str, value: str) -> Any:
    if key in _TEXTS:
        return value
    if re.fullmatch(r"[+-]?[0-9]{1,20}", value):
        return int(value)
    duration = nanoseconds(value) if re.search("time|duration|interval|retention", key) else None
    if duration is not None:
        return duration // 10**6 if key in _MILLISECONDS else duration
    bracketed = value.startswith("[") and value.endswith("]")
    if bracketed or key in _LISTS:
        items = (value[1:-1] if bracketed else value).split(",")
        return [item.strip().strip("\"'") for item in items if item.strip()]
    return {"true": True, "false": False}.get(value.lower(), value)


def _differences(directory: str, path: str, text: str) -> list[dict[str, Any]]:
    changes = []
    for target, mode in ((directory, DIRECTORY_MODE), (path, FILE_MODE)):
        found = files.mode_of(target)
        if found not in (None, mode):
            changes.append((target, f"mode {found:04o}\n", f"mode {mode:04o}\n"))
    before = files.read_text(path) or ""
    if before != text:
        changes.append((path, before, text))
    return [{"before_header": name, "after_header": name, "before": old, "after": new} for name, old, new in changes]


def _joined(value: Any) -> Any:
    return ",".join(item.strip() for item in value if item) if isinstance(value, (list, tuple)) else value


def _dashed(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).replace("_", "-"): value for key, value in mapping.items()}


def _lines(mapping: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, Mapping) and value:
            yield f"{indent}{_scalar(key)}:\n"
            yield from _lines(value, indent + "  ")
        elif value is not None:
            yield f"{indent}{_scalar(key)}: {_inline(value)}\n"


def _inline(value: Any, nested: bool = False) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_inline(key, True)}: {_inline(item, True)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(_inline(item, True) for item in value) + "]"
    return _quoted(value) if nested and isinstance(value, str) and set(value) & set(",:") else _scalar(value)


def _scalar(value: Any) -> str:
    if value is None or isinstance(value, int):
        return "null" if value is None else str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS else _quoted(value)
    raise SlipwayError(f"etcd's configuration cannot hold this {type(value).__name__}. Quote the value.")


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in escaped) + '"'
