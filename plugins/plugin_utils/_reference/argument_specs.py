"""The text of each role's meta/argument_specs.yml.

The entry point is not `main`, for which Ansible would add a task of its own to every play. That task renders each
variable, and quotes it, secrets and all, when a template fails. Preflight makes the same checks without that.
"""

from __future__ import annotations

import posixpath
import re
from typing import Any

import yaml

from .._options import variables
from .._options.option import Option
from .._options.table import OPTIONS
from .._options.values import TYPES

ENTRY_POINT = "variables"
_HEADER = "# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.\n"
_FOR_READING = "This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables."
_AFTER_PREFLIGHT = "The role follows the plan that slipway.k8s.preflight has made, so list that first."

# Preflight reads them all. These are the ones that a user of each other role will look for, without their prefix.
CONCERNS = {
    "addons": "addons addon_runner dns kubeconfig api_endpoint users user",
    "adopt": "confirm wait_timeout",
    "agent": "agent_config wait_timeout",
    "host": "version versions mirror airgap_dir checksums registries env ca_certificates manage_firewall allow_reboot "
    "runtimes containerd_config",
    "reboot": "confirm serial drain_timeout wait_timeout reboot_tasks reboot_if_needed",
    "remove_node": "confirm remove drain_timeout wait_timeout",
    "reset": "confirm",
    "restore": "confirm snapshot backup_passphrase",
    "roll": "serial drain_timeout wait_timeout",
    "rotate": "rotate rotate_force ca confirm serial wait_timeout",
    "rotate_certs": "certificate_lifetime serial",
    "server": "server_config cluster_name certificate_lifetime join_phase wait_timeout api_vip ca",
    "snapshot": "snapshot_fetch backup_passphrase",
    "status": "api_endpoint status_strict",
    "support": "support_dir",
    "verify": "verify_image verify_outside wait_timeout",
}
_SCALARS = {bool: "bool", int: "int", str: "str"}


def render(role: str, meta: str) -> str:
    """`meta` is the text of the role's meta/main.yml."""
    first = role == "preflight"
    names = list(variables.OWN) if first else [f"slipway_{name}" for name in CONCERNS.get(role, "").split()]
    options = {name: _variable(name) for name in names}
    if first:
        options["slipway_config"]["options"] = {each.name: _option(each) for each in OPTIONS if each.status == "effect"}
    entry = {
        "short_description": yaml.safe_load(meta)["galaxy_info"]["description"].rstrip("."),
        "description": [_FOR_READING] if first else [_AFTER_PREFLIGHT, _FOR_READING],
        "author": "The Slipway authors",
        "options": options,
    }
    document = {"argument_specs": {ENTRY_POINT: entry}}
    return _HEADER + yaml.dump(document, Dumper=_Indenting, sort_keys=False, width=96)


def _variable(name: str) -> dict[str, Any]:
    default = getattr(variables.Variables, name.removeprefix("slipway_"), None)
    # The others take several shapes, such as a mapping or YAML text.
    kind = _SCALARS.get(type(default), "raw")
    return _entry(kind, [variables.OWN[name].help], default if kind != "raw" else None)


def _option(option: Option) -> dict[str, Any]:
    notes = [
        option.help,
        f"Type: {', '.join(option.choices) or TYPES[option.item_type].title}. Scope: {option.scope}.",
        option.aliases and f"Also written {', '.join(f'`{alias}`' for alias in option.aliases)}.",
        option.deprecated and f"Deprecated: use {option.deprecated}.",
    ]
    default = f"{option.default:04o}" if option.type == "mode" else option.default
    if option.is_list:
        return {**_entry("list", notes, list(default)), "elements": "str"}
    return _entry(_SCALARS[type(default)], notes, default)


def _entry(kind: str, notes: list[Any], default: Any) -> dict[str, Any]:
    entry = {"type": kind, "description": [_markup(note) for note in notes if note]}
    return {**entry, "default": default} if default or default is False else entry


def _markup(markdown: str) -> str:
    text = re.sub(r"\]\(([^)]+)\)", lambda link: f"]({posixpath.normpath(f'docs/reference/{link[1]}')})", markdown)
    text = re.sub(r"(?<=See )\[[^]]+\]\(([^)]+)\)", r"\1", text)
    text = re.sub(r"\[([^]]+)\]\(([^)]+)\)", r"\1 (\2)", text)
    return re.sub(r"`([^`]+)`", lambda code: code[1] if ")" in code[1] else f"C({code[1]})", text)


class _Indenting(yaml.SafeDumper):
    """Lists are indented, as yamllint wants."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)
