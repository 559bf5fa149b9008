"""Judges on the controller what the module found on the host."""

from __future__ import annotations

import json
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._base.errors import SlipwayError
from ..plugin_utils._ansible.remote import call_quietly
from ..plugin_utils._formats.credential_config import judge


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            result = call_quietly(self, "slipway.k8s.credential_provider_info", self._task.args, task_vars)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        found, gates = result.pop("found", None), result.pop("feature_gates", None)
        if found is None:
            return result
        # ansible-core 2.16 returns subclasses of str, which libyaml refuses.
        found = json.loads(json.dumps(found))
        try:
            info, warnings = judge(found, self._task.args.get("kubernetes_version"), gates)
        except SlipwayError as error:
            return {**result, "failed": True, "msg": str(error)}
        for warning in warnings:
            Display().warning(f"{(task_vars or {}).get('inventory_hostname')}: {warning}")
        return {**result, **info}
