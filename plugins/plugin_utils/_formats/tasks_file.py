"""A file of Ansible tasks on the controller, which is looked at before any node is drained for it."""

from __future__ import annotations

import functools

import yaml

LARGEST = 1 << 20


@functools.cache
def problem(path: str) -> str:
    if not path:
        return ""
    try:
        with open(path, "rb") as stream:
            data = stream.read(LARGEST + 1)
        # Only its shape, as the tags !vault and !unsafe are Ansible's to read.
        top = yaml.compose(data, yaml.SafeLoader) if len(data) <= LARGEST else None
    except OSError as error:
        return f"{path} cannot be read: {error.strerror}."
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return f"{path} is not one YAML document{f', at line {mark.line + 1}' if mark else ''}."
    if not isinstance(top, yaml.SequenceNode) or not all(isinstance(each, yaml.MappingNode) for each in top.value):
        return f"{path} is not a list of tasks, of up to 1 MiB."
    if any(key.value == "hosts" for each in top.value for key, __ in each.value):
        return f"{path} is a playbook."
    return ""
