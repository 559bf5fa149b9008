"""Runs the module as Ansible would, but keeps its arguments, which may come from Vault, off the controller's disk."""

from __future__ import annotations

from ansible.plugins.action import normal

from ..plugin_utils._ansible.transfer import FromMemory


class ActionModule(FromMemory, normal.ActionModule):
    pass
