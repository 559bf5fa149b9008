"""Copies a module to a host without a file on the controller's disk."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from .._export import memory


class FromMemory(ActionBase):
    """Without pipelining, Ansible writes a module with its arguments to a temporary file. A killed run leaves that."""

    def _transfer_data(self, remote_path: Any, data: str | bytes) -> Any:
        # Other connections may resolve the path first, and a file in memory has no name to resolve to.
        if self._connection.transport == "ssh":
            with memory.file(data.encode(errors="surrogateescape") if isinstance(data, str) else data) as path:
                if path:
                    self._transfer_file(path, remote_path)
                    return remote_path
        return super()._transfer_data(remote_path, data)
