"""Shows the cluster's status, and returns it as data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils import _run_state, _status_text
from ..plugin_utils._action import Action


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        status = _run_state.get("summary")["status"]
        live = _run_state.get("outputs", _run_state.CLUSTER, "members", default={})
        for member in status["etcd_members"]:
            member.update(live.get(member["peer_url"], {}))
        for entry in status.get("snapshots", ()):
            entry.update(_run_state.get("outputs", entry["host"], "snapshots", default={}))
        Display().display(_status_text.render(_run_state.masked(status)))
        return {"changed": False, "status": status}
