"""Takes a cluster's kubeconfig off the controller."""

from __future__ import annotations

import yaml

from ...module_utils._base import files
from ...module_utils._base.errors import SlipwayError
from .kubeconfig import SECTIONS, Export


def remove(export: Export, check_mode: bool) -> str:
    """Returns what it removed. A file or an entry that is not this cluster's stays."""
    try:
        document = export.existing()
    except SlipwayError:
        return ""
    if not any(not export.merge or entry["name"] == export.context for entry in document.get("clusters") or ()):
        return ""
    what = f"the context {export.context} from {export.target}" if export.merge else export.target
    if check_mode:
        return what
    try:
        if export.merge:
            for section in SECTIONS:
                document[section] = [entry for entry in document.get(section) or () if entry["name"] != export.context]
            if document.get("current-context") == export.context:
                document["current-context"] = ""
            files.write(export.target, yaml.safe_dump(document))
        else:
            files.remove(export.target)
    except OSError as error:
        raise SlipwayError(f"Cannot remove {what}: {error.strerror}. Remove it yourself, and run again.") from None
    return what
