"""From variables, the controller's environment and a host's files to that host's settings. No I/O."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .._formats import registries
from . import backup, consistency, datastore, dns, k3s_ansible, layers, secrets, values
from . import variables as public
from .host_files import DEFAULT_CONFIG, DEFAULT_FILES, HostFiles
from .layers import Layer
from .merge import merge
from .option import Given
from .report import Invalid, Report
from .settings import Settings
from .table import BY_NAME

__all__ = ["CONTROLLER_NAMES", "DEFAULT_FILES", "Settings", "resolve"]

# The controller has one environment for all hosts, and its paths are not theirs. So only these count, for these roles.
CONTROLLER_NAMES = {"K3S_TOKEN": ("server", "agent"), "K3S_AGENT_TOKEN": ("server",), "K3S_URL": ("agent",)}

# The ways to give each token. The highest source wins, and within one source the first of these.
_TOKEN_KEYS = {"token": ("token-file", "token", "cluster-secret"), "agent-token": ("agent-token-file", "agent-token")}


def resolve(
    host: str, role: str, variables: Mapping[str, Any], environ: Mapping[str, str], files: Mapping[str, Any]
) -> Settings:
    """Never raises: what is wrong is in `faults`. While `wanted` names files, read them and call again."""
    report = Report(host)
    on_host = HostFiles(files)
    admitted = public.admit(variables, report)
    own, from_service_environment = public.read(admitted, report)
    controller = {name: environ.get(name) for name, roles in CONTROLLER_NAMES.items() if role in roles}
    below = [
        *layers.from_environment(controller, "on the controller"),
        *from_service_environment,
        *layers.from_environment(admitted),
    ]
    above = k3s_ansible.option_layers(admitted, report)
    for name, audience in public.CONFIGS.items():
        with report.reading(name):
            above += layers.from_config(admitted.get(name), name, role if audience == "host" else audience)
    stack = [*below, *_host_config([*below, *above], role, on_host, report), *above]
    report.secrets |= secrets.in_layers(stack)

    given = merge(stack, role, report)
    if role == "server":
        dns.lay_over(own.dns, given, report)
    texts: dict[str, str] = {}
    _settle_tokens(given, on_host, texts, report)
    _read_network_files(given, on_host, texts, report)
    registries, registries_origin = _read_registries(admitted, given, on_host, texts, report)
    consistency.check(given, role, registries_origin, report)
    datastore.check(given, report)
    if role == "server":
        k3s_ansible.check_database(admitted, datastore.ENDPOINT in {*given, *report.unreadable}, report)
    for key, problem, remedy in backup.faults(
        lambda name: given[name].value if name in given else BY_NAME[name].default, own.backup_passphrase
    ):
        report.fault(given[key].origin, problem, remedy)

    origins = {name: source for name in k3s_ansible.STAND_INS if (source := public.source_of(name, admitted))}
    origins.update((key, entry.origin) for key, entry in given.items())
    return Settings(
        values=_with_derived({key: entry.value for key, entry in given.items()}),
        variables=own,
        registries=registries,
        texts=texts,
        faults=report.faults(),
        wanted=tuple(on_host.wanted),
        origins=origins,
        warnings=tuple(report.warnings),
        secrets=tuple(sorted(report.secrets, key=lambda secret: (-len(secret), secret))),
        from_k3s_ansible=k3s_ansible.is_used(variables),
    )


def _host_config(others: list[Layer], role: str, on_host: HostFiles, report: Report) -> list[Layer]:
    naming = [layer._replace(entries=tuple(filter(_names_config, layer.entries))) for layer in others]
    named = merge(naming, role, report).get("config", Given(DEFAULT_CONFIG, "", 0))
    found = on_host.config_layers(named.value, named.origin, role, report)
    for layer in found:
        if any(entry.value != named.value for entry in filter(_names_config, layer.entries)):
            report.fault(layer.origin, "config cannot be set in an options file.", "Set it in slipway_config.")
    return found


def _names_config(entry: layers.Entry) -> bool:
    return entry.key in ("config", *BY_NAME["config"].aliases)


def _settle_tokens(given: dict[str, Given], on_host: HostFiles, texts: dict[str, str], report: Report) -> None:
    for name, keys in _TOKEN_KEYS.items():
        key = max((key for key in keys if key in given), key=lambda key: given[key].rank, default="")
        if not key.endswith("-file"):
            if key:
                given[name] = given[key]
            continue
        file = given[key]
        given.pop(name, None)
        with report.reading(file.origin, key):
            text = on_host.text(file.value)
            if text is None:
                continue
            report.secrets |= secrets.in_secret(text)
            if not text.strip():
                raise Invalid(f"{file.value} is empty.", "Write the token into it.")
            texts[key] = values.token(text)
            given[name] = Given(texts[key], file.value, file.rank)


def _read_network_files(given: dict[str, Given], on_host: HostFiles, texts: dict[str, str], report: Report) -> None:
    for key in ("flannel-conf", "flannel-cni-conf"):
        if key in given:
            with report.reading(given[key].origin, key):
                text = on_host.text(given[key].value)
                if text is not None:
                    _check_json_object(given[key].value, text)
                    texts[key] = text


def _check_json_object(path: str, text: str) -> None:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise Invalid(
            f"{path} is not JSON, at line {line}.", "Correct it. JSON has no comments or final commas."
        ) from None
    if not isinstance(document, dict):
        raise Invalid(f"{path} does not hold a JSON object.", "Write its settings between { and }.")


def _read_registries(
    variables: Mapping[str, Any], given: dict[str, Given], on_host: HostFiles, texts: dict[str, str], report: Report
) -> tuple[registries.Registries, str]:
    """The registries, and where they come from if there are any."""
    key = "private-registry"
    origin = public.source_of("slipway_registries", variables)
    written = variables.get(origin)
    path = given[key].value if key in given else BY_NAME[key].default
    is_custom = path != BY_NAME[key].default
    if not origin:
        origin = path
        with report.reading(given[key].origin if key in given else path, key):
            written = texts[key] = on_host.text(path, required=is_custom) or ""
    elif is_custom:
        report.warn(given[key].origin, f"{key} is not read, because {origin} replaces the host's file.")
    with report.reading(origin):
        documents = layers.mappings(written, origin)
        report.secrets |= secrets.in_registries(documents)
        if len(documents) > 1:
            raise Invalid("There are several YAML documents.", "Join them into one.")
        if documents:
            found = _parse_registries(json.dumps(documents[0], default=str, skipkeys=True), origin)
            report.secrets.update(found.secrets)
            return found, origin
    return registries.Registries(), ""


@lru_cache(maxsize=64)
def _parse_registries(as_json: str, origin: str) -> registries.Registries:
    return registries.parse(json.loads(as_json), origin)


def _with_derived(found: dict[str, Any]) -> dict[str, Any]:
    if "disable-selinux" in found:
        found.setdefault("selinux", not found["disable-selinux"])
    if "cluster-dns" not in found:
        ranges = found.get("service-cidr", BY_NAME["service-cidr"].default)
        found["cluster-dns"] = tuple(map(consistency.dns_address, ranges))
    return found
