"""Cron expressions, read as k3s reads them, as systemd `OnCalendar=` values."""

from __future__ import annotations

import calendar
import re
from dataclasses import dataclass

from ...module_utils._base.errors import SlipwayError

_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_ZONE = re.compile(r"(?:CRON_)?TZ=([A-Za-z][A-Za-z0-9_+/-]*)")
_ITEM = re.compile(r"(?:(?P<any>[*?])|(?P<first>\w{1,9})(?:-(?P<last>\w{1,9}))?)(?:/(?P<step>[0-9]{1,4}))?", re.ASCII)
_LEAP_YEAR = 2024


@dataclass(frozen=True)
class _Field:
    label: str
    low: int
    high: int
    names: tuple[str, ...] = ()


_MINUTE = _Field("minute", 0, 59)
_HOUR = _Field("hour", 0, 23)
_DAY = _Field("day of the month", 1, 31)
_MONTH = _Field("month", 1, 12, ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"))
_WEEKDAY = _Field("day of the week", 0, 6, ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"))


def to_calendar(expr: str) -> list[str]:
    """Two values if both kinds of day are restricted: cron fires on either, systemd only on both."""
    words = str(expr).split()
    zone = _ZONE.fullmatch(words[0]) if words else None
    words = words[1:] if zone else words
    if len(words) == 1:
        words = _SHORTHANDS.get(words[0].lower(), words[0]).split()
    if len(words) != 5:
        raise SlipwayError(
            f"{expr!r} is not a cron schedule. Give five fields (minute, hour, day of the month, month, day of the "
            f"week), as in `0 */12 * * *`, or one of {', '.join(_SHORTHANDS)}."
        )
    minutes, hours, days, months, weekdays = map(_values, words, (_MINUTE, _HOUR, _DAY, _MONTH, _WEEKDAY))
    time = f"{_listed(hours, _HOUR)}:{_listed(minutes, _MINUTE)}:00" + (f" {zone[1]}" if zone else "")
    month = _listed(months, _MONTH)

    by_date = f"*-{month}-{_listed(days, _DAY)} {time}"
    by_weekday = f"{','.join(_WEEKDAY.names[day] for day in weekdays)} *-{month}-* {time}"
    date_exists = any(days[0] <= calendar.monthrange(_LEAP_YEAR, number)[1] for number in months)
    if _is_unrestricted(words[4]):
        if not date_exists:
            raise SlipwayError(f"The schedule {expr!r} never fires, as no such date exists. Choose an earlier day.")
        return [by_date]
    return [by_date, by_weekday] if date_exists and not _is_unrestricted(words[2]) else [by_weekday]


def _is_unrestricted(text: str) -> bool:
    return any(re.fullmatch(r"[*?](?:/0*1)?", item) for item in text.split(","))


def _values(text: str, field: _Field) -> list[int]:
    values: set[int] = set()
    for item in text.split(","):
        parts = _ITEM.fullmatch(item)
        if not parts:
            raise _bad(item, field)
        first = field.low if parts["any"] else _number(parts["first"], item, field)
        if parts["last"]:
            last = _number(parts["last"], item, field)
        else:
            last = max(first, field.high) if parts["any"] or parts["step"] else first
        if field is _WEEKDAY and last == 0 < first:
            last = 7
        step = int(parts["step"] or 1)
        if last < first or step == 0:
            raise _bad(item, field)
        values.update(range(first, last + 1, step))
    return sorted({value % 7 for value in values} if field is _WEEKDAY else values)


def _number(word: str, item: str, field: _Field) -> int:
    if word.title() in field.names:
        return field.low + field.names.index(word.title())
    # Sunday is both 0 and 7.
    if word.isdigit() and field.low <= int(word) <= (7 if field is _WEEKDAY else field.high):
        return int(word)
    raise _bad(item, field)


def _listed(values: list[int], field: _Field) -> str:
    return "*" if len(values) > field.high - field.low else ",".join(f"{value:02}" for value in values)


def _bad(item: str, field: _Field) -> SlipwayError:
    names = f" or {field.names[0]} to {field.names[-1]}" if field.names else ""
    return SlipwayError(
        f"{item!r} is not a valid {field.label} in a cron schedule. "
        f"Use {field.low} to {field.high}{names}, `*`, a rising range, a list, or a step such as `*/2`."
    )


def zone_file(expr: str) -> str:
    """Where systemd looks for the schedule's time zone. Empty if it needs no file."""
    zone = _ZONE.match(expr)
    return f"/usr/share/zoneinfo/{zone[1]}" if zone and zone[1] != "UTC" else ""
