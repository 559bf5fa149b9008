"""Gives YAML from the manual to the code that would read it. Each function yields what is wrong."""

import importlib
import re
from functools import cache

import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import declared
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Report
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.table import BY_NAME
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.variables import NAMES

from . import pages

PREFIX = "slipway.k8s."
_GROUP_KEYS = {"hosts", "vars", "children"}
_IMPORT = "ansible.builtin.import_playbook"


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_constructor("!unsafe", _Loader.construct_scalar)


def load(text):
    return yaml.load(text, _Loader)


@cache
def _key():
    return x509.new_key()


@cache
def _certificate():
    return x509.authority("sample", _key())


def _filled(value):
    """With samples for what a reader has to supply: a template that is the whole value, or a checksum."""
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_filled, value))
    if isinstance(value, str) and re.fullmatch(r"\{\{.*\}\}", value):
        if "_ca_key" in value:
            return _key()
        return _certificate() if re.search(r"\.(pem|crt)\b", value) else "9f2c7a41d8e3b6059c1d"
    return "0" * 64 if value == "<64 hexadecimal digits>" else value


def check(text):
    try:
        documents = list(yaml.load_all(text, _Loader))
    except yaml.YAMLError as error:
        yield f"It is not YAML: {' '.join(str(error).split())}"
        return
    for document in documents:
        yield from _document(document)


def _document(document):
    entries = document if isinstance(document, list) else []
    keys = set(document) if isinstance(document, dict) else set()
    if any(key == "hosts" or "." in key for entry in entries if isinstance(entry, dict) for key in entry):
        yield from _tasks(entries)
    elif entries:
        yield from variables({"slipway_addons": document})
    elif keys and all(isinstance(group, dict) and group.keys() & _GROUP_KEYS for group in document.values()):
        yield from _inventory(document)
    elif any(key in NAMES or str(key).startswith(("slipway_", "ansible_")) for key in keys):
        yield from variables(document)
    elif keys & BY_NAME.keys():
        yield from variables({"slipway_config": document})
    elif not keys >= {"apiVersion", "kind"}:
        yield (
            "It is none of: commands, an inventory, variables, options, addons, plays, tasks, a Kubernetes object. "
            "Put output and drawings in a ```text block. A new program goes in tests/unit/docs/commands.py."
        )


def variables(given, role=None):
    """Without a role they are read for a server, and those of agents for an agent too."""
    given = _filled(given)
    for each in [role] if role else ["server", *(["agent"] if "slipway_agent_config" in given else [])]:
        settings = resolve(each, each, given, {}, {})
        report = Report(each)
        declared.every(settings.variables.addons, settings.variables.extra_manifests, report)
        for fault in (*settings.faults, *report.faults()):
            yield f"Slipway refuses it: {fault.variable}: {fault.problem} {fault.remedy}"
        yield from (f"Slipway warns of it: {warning}" for warning in settings.warnings)


def _inventory(document):
    everyone = (document.get("all") or {}).get("vars") or {}
    hosts = list(_hosts(document, everyone, None))
    if not hosts:
        for name, group in document.items():
            yield from variables({**everyone, **group["vars"]}, name if name in ("server", "agent") else None)
    elif not any(role for role, _ in hosts):
        yield "No host is in the group server or agent."
    for role, own in hosts:
        if role:
            yield from variables(own, role)


def _hosts(groups, inherited, role):
    for name, group in groups.items():
        shared = {**inherited, **((group or {}).get("vars") or {})}
        own_role = name if name in ("server", "agent") else role
        for own in ((group or {}).get("hosts") or {}).values():
            yield own_role, {**shared, **(own or {})}
        yield from _hosts((group or {}).get("children") or {}, shared, own_role)


def _tasks(entries):
    """Plays, or the tasks of one."""
    for entry in entries:
        for key in ("pre_tasks", "tasks", "post_tasks", "block"):
            yield from _tasks(entry.get(key, ()))
        imported = entry.get(_IMPORT, "")
        if imported.startswith(PREFIX) and imported.removeprefix(PREFIX) not in pages.playbooks():
            yield f"There is no playbook {imported}."
        for role in entry.get("roles", ()):
            name = role["role"] if isinstance(role, dict) else role
            if name.startswith(PREFIX) and name.removeprefix(PREFIX) not in pages.roles():
                yield f"There is no role {name}."
        for key in entry:
            if key.startswith(PREFIX):
                yield from _module(key.removeprefix(PREFIX), entry[key] or {})


def _module(name, arguments):
    if name not in pages.modules():
        yield f"There is no module {name}."
        return
    if name.startswith("_"):
        # A private action does not document its arguments. test_contributing.py compares its task with the role.
        return
    module = importlib.import_module(f"ansible_collections.slipway.k8s.plugins.modules.{name}")
    known = yaml.safe_load(module.DOCUMENTATION).get("options") or {}
    yield from (f"The module {name} has no option {key}." for key in arguments if key not in known)
