"""Reads the names and values that users' inventories and playbooks depend on, and compares two such readings.

Run as a program, it prints this tree's reading in the form of the files beside it.
"""

import ast
import json
import textwrap
from pathlib import Path

import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import k3s_ansible
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.table import OPTIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.variables import NAMES, PUBLISHED, Variables

ROOT = Path(__file__).resolve().parents[3]
# An argument that gains one of these no longer takes the same input, or no longer does the same with it.
RESTRICTIONS = ("default", "required", "choices", "elements")


def _load(path):
    return yaml.safe_load(path.read_text())


def _public(pattern):
    return sorted(path for path in ROOT.glob(pattern) if not path.name.startswith("_"))


def _said(**fields):
    return {name: value for name, value in fields.items() if value not in (None, "", (), [], {})}


def _argument(described, nested=True):
    fields = {name: described.get(name) for name in ("type", "elements", "default", "choices", "aliases")}
    inner = (described.get("suboptions") or described.get("options") or {}) if nested else {}
    return _said(**fields, required=described.get("required") or None, options=_arguments(inner))


def _arguments(described):
    return {name: _argument(one) for name, one in described.items()}


def _results(described):
    return {
        name: _said(type=one["type"], elements=one.get("elements"), contains=_results(one.get("contains", {})))
        for name, one in described.items()
    }


def _module(path):
    assigned = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign))
    texts = {node.targets[0].id: node.value for node in assigned}
    documentation, results = (yaml.safe_load(ast.literal_eval(texts[name])) for name in ("DOCUMENTATION", "RETURN"))
    return {"options": _arguments(documentation.get("options") or {}), "results": _results(results or {})}


def _entry_points(role):
    return _load(role / "meta/argument_specs.yml")["argument_specs"]


def _role(role):
    return {
        "tasks": [path.stem for path in _public(f"roles/{role.name}/tasks/*.yml")],
        "entry points": {name: list(entry.get("options", {})) for name, entry in _entry_points(role).items()},
    }


def _variables():
    """The options inside the *_config variables have a section of their own."""
    found = {name: {} for name in NAMES}
    for role in _public("roles/*"):
        for entry in _entry_points(role).values():
            for name, described in entry.get("options", {}).items():
                found[name] = _argument(described, nested=not name.endswith("_config"))
    # The specs give no default for a variable that takes a list.
    for name, default in vars(Variables()).items():
        if default and isinstance(default, tuple) and f"slipway_{name}" in found:
            found[f"slipway_{name}"]["default"] = default
    return found


def _option(option):
    fields = ("type", "scope", "default", "choices", "aliases", "environment")
    return _said(**{name: getattr(option, name) for name in fields})


def _tags(node):
    if isinstance(node, list):
        return {tag for item in node for tag in _tags(item)}
    if isinstance(node, dict):
        own = node.get("tags", [])
        return {*([own] if isinstance(own, str) else own), *_tags(list(node.values()))}
    return set()


def read():
    plays = [*_public("playbooks/*.yml"), *ROOT.glob("roles/*/tasks/*.yml")]
    surface = {
        "groups": k3s_ansible.group_names({}),
        "playbooks": [str(path.relative_to(ROOT)) for path in (*_public("site.yml"), *_public("playbooks/*.yml"))],
        "tags": sorted(_tags([_load(path) for path in plays])),
        "published": PUBLISHED,
        "variables": _variables(),
        "options": {option.name: _option(option) for option in OPTIONS if option.status == "effect"},
        "options without effect": {option.name: option.holds for option in OPTIONS if option.status == "holds"},
        "roles": {role.name: _role(role) for role in _public("roles/*")},
        "modules": {path.stem: _module(path) for path in _public("plugins/modules/*.py")},
    }
    return json.loads(json.dumps(surface))


def breaks(held, now):
    """What a user of `held` would lose with `now`. An addition is no loss, unless it is a required argument."""
    # An option that has gained an effect takes more values than the few that it was accepted with.
    idle = {name: values for name, values in held["options without effect"].items() if name not in now["options"]}
    return list(_compare({**held, "options without effect": idle}, now, ()))


# A type that takes every value of the one it replaces.
WIDENED = [("type", "path", "ca")]


def _compare(held, now, path):
    where = " > ".join(path)
    if isinstance(held, dict) and isinstance(now, dict) and path[-1:] != ("default",):
        for name, value in held.items():
            if name in now:
                yield from _compare(value, now[name], (*path, name))
            elif name not in ("required", "choices"):
                yield f"{' > '.join((*path, name))} is gone"
        yield from (f"{where} > {name} {loss}" for name in now if name not in held if (loss := _new(name, now, held)))
    elif isinstance(held, list) and isinstance(now, list) and path[-1] != "default":
        yield from (f"{where} has lost {item}" for item in held if item not in now)
    elif held != now and (path[-1], held, now) not in WIDENED:
        yield f"{where} was {held!r} and is {now!r}"


def _new(name, now, held):
    """The harm in a key that only `now` has, if there is any."""
    if isinstance(held.get("type"), str):
        return "is new, and changes what it accepts or does" if name in RESTRICTIONS else ""
    return "is new and required" if isinstance(now[name], dict) and now[name].get("required") is True else ""


def _lines(data, indent=""):
    """A line for each variable, option and result, so that a difference is easy to read."""
    for name, value in data.items():
        if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
            yield f"{indent}{name}:"
            yield from _lines(value, f"{indent}  ")
        else:
            flow = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=9999).strip()[1:-1]
            yield from textwrap.wrap(
                f"{indent}{name}: {flow}", 120, subsequent_indent=f"{indent}    ", break_on_hyphens=False
            )


if __name__ == "__main__":
    print("# yamllint disable rule:indentation", *_lines(read()), sep="\n")
