"""Lays the sources over each other, and gives each option that is set its value."""

from __future__ import annotations

from collections.abc import Iterable

from . import scalars, values
from .layers import Layer
from .option import Given, Option
from .report import Invalid, Report, nearest, shown_key
from .table import BY_ENVIRONMENT, BY_NAME, BY_SPELLING

_KNOWN = tuple(spelling for spelling in BY_SPELLING if len(spelling) > 1)


def merge(layers: Iterable[Layer], role: str, report: Report) -> dict[str, Given]:
    """Only the values that win are checked, so that a higher source can correct a lower one."""
    written: dict[str, list[Given]] = {}
    for rank, layer in enumerate(layers):
        if layer.role not in ("", role):
            continue
        for key, value, appends in layer.entries:
            option = BY_SPELLING.get(key)
            if option is None:
                report.fault(layer.origin, f"{shown_key(key)} is not an option.", _suggestion(key))
            elif option.applies_to(role):
                earlier = written.get(option.name, [])
                if not appends and not (earlier and earlier[-1].rank == rank):
                    earlier = []
                if not scalars.is_empty(value):
                    earlier.append(Given(value, layer.origin, rank))
                written[option.name] = earlier
            elif layer.role and not scalars.is_empty(value):
                other = "agent" if role == "server" else "server"
                report.fault(
                    layer.origin, f"{option.name} is an option of {other}s.", f"Move it to slipway_{other}_config."
                )
    read = {name: _read(BY_NAME[name], parts, report) for name, parts in written.items() if parts}
    return {name: given for name, given in read.items() if given}


def _suggestion(key: str) -> str:
    if key in BY_ENVIRONMENT:
        return f"Did you mean {BY_ENVIRONMENT[key].name}?"
    meant = nearest(shown_key(key).strip("'.-").lower().replace("_", "-"), _KNOWN)
    return f"Did you mean {meant}?" if meant else "Remove it. docs/reference/options.md lists the options."


def _read(option: Option, parts: list[Given], report: Report) -> Given | None:
    last = parts[-1]
    if option.is_list:
        items = []
        for part in parts:
            for item in values.list_items(option, part.value):
                with report.reading(part.origin, option.name):
                    items.append(values.read_item(option, item))
        if not items:
            return None
        origin = " and ".join(dict.fromkeys(part.origin for part in parts))
        with report.reading(origin, option.name):
            if option.item_type == "argument":
                values.check_arguments(option.name, tuple(items))
            return _admit(option, Given(values.without_repeats(option, items), origin, last.rank), report)
        return None
    with report.reading(last.origin, option.name):
        if any(part.value != last.value for part in parts):
            raise Invalid("This takes one value, and is given several.", "Set it once, without a + after its name.")
        return _admit(option, last._replace(value=values.read_scalar(option, last.value)), report)
    return None


def _admit(option: Option, given: Given, report: Report) -> Given | None:
    if option.deprecated:
        report.warn(given.origin, f"{option.name} is deprecated. Use {option.deprecated}.")
    # A "holds" option that lists no values depends on other options, and is checked together with them.
    if option.status == "effect" or given.value in option.holds or (option.status == "holds" and not option.holds):
        return given
    if given.value != option.default and option.status == "refused":
        report.fault(given.origin, f"{option.name} is not supported. {option.reason}", option.alternative)
    elif given.value != option.default:
        report.warn(given.origin, f"{option.name} has no effect here. {option.reason} {option.alternative}")
    elif option.status == "holds":
        report.warn(given.origin, f"{option.name} is at k3s's default, which does not apply here. {option.reason}")
    return None
