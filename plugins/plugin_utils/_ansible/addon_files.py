"""What reading addons takes from a running playbook: its directories, templates, vault and connection."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.release import __version__

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.version_numbers import numbers
from ...module_utils._model.addon_steps import FetchManifests
from .._addons.files import Files
from .._addons.loading import Fetch
from .._options.variables import Variables

# Before 2.19, a template that looks like JSON is otherwise evaluated.
_TEXT_ONLY = {"convert_data": False} if numbers(__version__) < (2, 19) else {}


def files_of(action: Any, task_vars: dict[str, Any], *, inventory_first: bool = True) -> Files:
    """Paths start at the inventory by default: the running playbook is the collection's, and has no user's files."""
    sources = [source for source in task_vars.get("ansible_inventory_sources", ()) if os.path.exists(source)]
    inventory = [source if os.path.isdir(source) else os.path.dirname(source) for source in sources]
    search = [*inventory, os.getcwd()] if inventory_first else [*task_vars["ansible_search_path"], os.getcwd()]

    def render(path: Path) -> bytes:
        lookup = action._shared_loader_obj.lookup_loader.get(
            "ansible.builtin.template", loader=action._loader, templar=action._templar
        )
        try:
            (text,) = lookup.run([str(path.absolute())], variables=task_vars, **_TEXT_ONLY)
        except AnsibleError as error:
            raise SlipwayError(f"{path} cannot be rendered{_cause(error)}. Correct the template.") from None
        return str.encode("" if text is None else str(text), "utf-8", "surrogatepass")

    def decrypt(path: Path) -> bytes:
        # The loader's public get_real_file writes the plain text to disk.
        try:
            return bytes(action._loader._get_file_contents(str(path.absolute()))[0])
        except AnsibleError:
            raise SlipwayError(f"{path} is encrypted, and no vault password of this run opens it.") from None

    return Files(list(dict.fromkeys(map(str, search))), render, decrypt)


def _cause(error: AnsibleError) -> str:
    """Only these parts of the message are sure not to quote the template or a value."""
    known = (
        r"'[\w.]+' is undefined|has no attribute '[\w.-]+'|[Nn]o (filter|test) named '[\w.]+'"
        r"|unexpected (end of template|char '.'|'.')|expected token '[^']+', got '[^']'|unknown tag '\w+'"
    )
    found = re.search(known, str(error))
    return f" ({found[0]})" if found else ""


def fetch_on_host(action: Any, task_vars: dict[str, Any], variables: Variables) -> Fetch:
    def fetch(urls: Sequence[str], limit: int) -> list[bytes | SlipwayError]:
        spec = FetchManifests(urls, limit, variables.env, variables.ca_certificates)
        try:
            answers = action.call(spec, task_vars).output["answers"]
        except SlipwayError as error:
            return [error] * len(urls)
        return [SlipwayError(each["error"]) if "error" in each else base64.b64decode(each["data"]) for each in answers]

    return fetch
