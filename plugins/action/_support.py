"""Packs what the hosts have gathered into one archive."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils._ansible import run_state, steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._export import support_archive
from ..plugin_utils._plan.state.controller_steps import WriteSupportArchive
from ..plugin_utils._plan.state.inputs import CLUSTER
from ..plugin_utils._plan.state.tasks import Task


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step = steps.planned(Task.SUPPORT_ARCHIVE)
        if step is None or self._task.check_mode:
            return self.changed([step.check_message] if step else [])
        spec = step.spec_as(WriteSupportArchive)
        lacking = [host for host in spec.hosts if not steps.is_done(Task.SUPPORT_HOST, host)]
        lacking += [] if steps.is_done(Task.SUPPORT_CLUSTER) else ["the API"]

        def texts() -> Iterator[tuple[str, str]]:
            yield "not-read.txt", "".join(f"{name}\n" for name in lacking)
            for name, text in run_state.masked(dict(steps.output(Task.SUPPORT_CLUSTER))).items():
                yield f"cluster/{name}", text
            for host in spec.hosts:
                for name, text in run_state.masked(dict(steps.output(Task.SUPPORT_HOST, host))).items():
                    yield f"hosts/{host}/{name}", text

        path = support_archive.write(spec.directory, spec.cluster, texts())
        steps.set_done(Task.SUPPORT_ARCHIVE, CLUSTER, {})
        Display().display(f"Saved:    {path}" + f"\nNot read: {', '.join(lacking)}" * bool(lacking))
        return {"changed": False, "path": path}
