"""Fetches the new snapshot if that is asked for, and says where it is."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._base import files
from ..module_utils._base.errors import SlipwayError
from ..module_utils._model.backup_steps import ENCRYPTED_SUFFIX, EncryptSnapshot
from ..plugin_utils._ansible import steps
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._plan.state.controller_steps import FetchSnapshot
from ..plugin_utils._plan.state.tasks import Task


class ActionModule(Action):
    def work(self, args: Mapping[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        host = task_vars["inventory_hostname"]
        fetch = steps.planned(Task.SNAPSHOT_FETCH, host)
        if self._task.check_mode:
            return {"changed": True, "would": [fetch.check_message]} if fetch else {"skipped": True}
        saved = {"host": host, "s3": "", "fetched": "", **steps.output(Task.SNAPSHOT, host)}
        if fetch:
            spec = fetch.spec_as(FetchSnapshot)
            try:
                saved["fetched"] = self._fetch(saved["path"], spec, task_vars)
            except OSError as error:
                raise SlipwayError(
                    f"Saved {saved['path']}, but only on {host}. slipway_snapshot_fetch: {spec.directory} "
                    f"cannot be written ({error.strerror}). Choose another directory."
                ) from None
            steps.set_done(Task.SNAPSHOT_FETCH, host, {})
        rows = {"Saved": f"{saved['path']} on {host}", "Sent": saved["s3"], "Fetched": saved["fetched"]}
        Display().display("\n".join(f"{name + ':':<10}{value}" for name, value in rows.items() if value))
        return {"changed": bool(fetch), "snapshot": saved}

    def _fetch(self, path: str, spec: FetchSnapshot, task_vars: dict[str, Any]) -> str:
        name, directory = os.path.basename(path) + ENCRYPTED_SUFFIX, os.path.expanduser(spec.directory)
        os.makedirs(directory, 0o700, exist_ok=True)
        remote = os.path.join(self._connection._shell.tmpdir or self._make_tmp_path(), name)
        size = self.call(EncryptSnapshot(path, remote, spec.passphrase), task_vars).output["size"]
        with tempfile.TemporaryDirectory(dir=directory, prefix=".slipway-") as scratch:
            draft, target = os.path.join(scratch, name), os.path.abspath(os.path.join(directory, name))
            self._connection.fetch_file(remote, draft)
            if os.path.getsize(draft) != size:
                raise SlipwayError(f"Saved {path}, but its copy reached the controller cut short. Run again.")
            os.chmod(draft, 0o600)
            files.replace(draft, target)
        return target
