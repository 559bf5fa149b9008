"""What goes into the support archive. Nothing is copied whole that could hold a secret, and all is redacted."""

from __future__ import annotations

import contextlib
import glob
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._components import installed
from .._kube.access import admin_api
from .._model.status_steps import GatherCluster, GatherHost
from . import redaction

LOG_LINES = 3000
LONGEST_TEXT = 2 << 20
MOST_OBJECTS = 5000
JOURNAL = f"journalctl --quiet --no-pager --output=short-iso --lines={LOG_LINES}"
COMMANDS = {
    "system": ("uname -a", "cat /etc/os-release", "date --utc", "cat /proc/uptime /proc/meminfo", "df -h", "df -i"),
    "units": ("systemctl list-units --all --no-pager slipway-*", "systemctl list-timers --all --no-pager slipway-*"),
    "routes": (
        *("ip -d address", "ip -4 route show table all", "ip -6 route show table all", "ip neighbour", "bridge fdb"),
        *(f"wg show all {what}" for what in ("endpoints", "allowed-ips", "latest-handshakes")),
    ),
    "rules": ("iptables-save --counters", "ip6tables-save --counters", "nft list ruleset"),
    "logs/kernel": (f"{JOURNAL} --dmesg",),
}
Object = Mapping[str, Any]


def _output(command: str) -> str:
    try:
        done = run(command.split(), timeout=30, check=False)
    except SlipwayError as error:
        return f"$ {command}\n{error}\n"
    return f"$ {command}\n{done.stdout}{done.stderr}"


def _tail(path: str) -> str:
    with contextlib.suppress(OSError), open(path, "rb") as stream:
        stream.seek(max(0, os.path.getsize(path) - LONGEST_TEXT))
        return stream.read().decode("utf-8", "replace")
    return ""


def _redacted(texts: Mapping[str, str], layout: Layout) -> Outcome:
    secrets = redaction.secrets_on_host(layout)
    # Whole lines only, as half of a secret would not be recognised.
    cut = {
        name: text[-LONGEST_TEXT:].partition("\n")[2] if len(text) >= LONGEST_TEXT else text
        for name, text in texts.items()
    }
    return Outcome(output={name: redaction.redact(text, secrets) for name, text in cut.items()})


def of_host(spec: GatherHost, check_mode: bool) -> Outcome:
    layout = Layout(spec.data_dir)
    texts = {f"{name}.txt": "\n".join(map(_output, commands)) for name, commands in COMMANDS.items()}
    record = files.read_whole_json(layout.record, {})
    texts["versions.json"] = json.dumps({key: record.get(key) for key in ("role", "node_name", "versions")}, indent=2)
    texts["sync.json"] = files.read_text(paths.SYNC_STATUS) or ""
    for path in glob.glob(f"{paths.UNITS}/slipway-*.service"):
        unit = os.path.basename(path)
        texts[f"units/{unit}"] = files.read_text(path) or ""
        texts[f"logs/{unit.removesuffix('.service')}.txt"] = _output(f"{JOURNAL} --unit={unit}")
    logs = {found.log for name in installed.names(layout) if (found := installed.manifest(layout, name)) and found.log}
    texts.update((f"logs/file-{os.path.basename(path)}", _tail(path)) for path in logs)
    return _redacted(texts, layout)


def _node(item: Object) -> Object:
    status = {key: value for key, value in item["status"].items() if key != "images"}
    return {
        "name": item["metadata"]["name"],
        "labels": item["metadata"].get("labels"),
        "spec": item["spec"],
        "status": status,
    }


def _pod(item: Object) -> Object:
    """Not its specification, nor what a container has said at its end."""
    containers = [
        {
            **{key: each[key] for key in ("name", "image", "ready", "restartCount")},
            "state": {state: details.get("reason", "") for state, details in each.get("state", {}).items()},
        }
        for each in item["status"].get("containerStatuses", ())
    ]
    place = {"node": item["spec"].get("nodeName"), "address": item["status"].get("podIP")}
    name = "{namespace}/{name}".format(**item["metadata"])
    return {"name": name, **place, "phase": item["status"].get("phase"), "containers": containers}


def _event(item: Object) -> Object:
    about = "/".join(item["involvedObject"].get(key, "") for key in ("kind", "namespace", "name"))
    # A probe's or a hook's failure quotes its command and its output.
    quotes = item.get("reason") in ("Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook")
    message = item.get("message", "").partition(":")[0] if quotes else item.get("message")
    return {
        "about": about,
        **{key: item.get(key) for key in ("lastTimestamp", "type", "reason", "count")},
        "message": message,
    }


_KINDS: dict[str, Callable[[Object], Object]] = {"nodes": _node, "pods": _pod, "events": _event}


def of_cluster(spec: GatherCluster, check_mode: bool) -> Outcome:
    api, texts = admin_api(spec.access), {}
    for kind, summarise in _KINDS.items():
        lines: list[str] = []
        try:
            for page in api.pages(f"/api/v1/{kind}"):
                lines += [json.dumps(summarise(item)) for item in page.get("items") or ()]
                if len(lines) >= MOST_OBJECTS:
                    break
        except SlipwayError as error:
            lines.append(str(error))
        texts[f"{kind}.jsonl"] = "".join(f"{line}\n" for line in lines)
    return _redacted(texts, spec.access.layout)
