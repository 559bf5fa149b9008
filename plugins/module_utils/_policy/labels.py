"""Label selectors, and an index that answers them without looking at every object."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: frozenset[str]

    def holds(self, labels: Mapping[str, str]) -> bool:
        if self.operator in ("In", "NotIn"):
            return (labels.get(self.key) in self.values) == (self.operator == "In")
        return (self.key in labels) == (self.operator == "Exists")


Selector = tuple[Requirement, ...]


def selector(written: Mapping[str, Any]) -> Selector:
    equal = (Requirement(key, "In", frozenset([value])) for key, value in (written.get("matchLabels") or {}).items())
    expressions = (
        Requirement(each["key"], each["operator"], frozenset(each.get("values") or ()))
        for each in written.get("matchExpressions") or ()
    )
    return (*equal, *expressions)


class Index(Generic[T]):
    def __init__(self, labelled: Iterable[tuple[Mapping[str, str], T]]) -> None:
        self._all = list(labelled)
        self._by_label: dict[tuple[str, str], list[tuple[Mapping[str, str], T]]] = {}
        for entry in self._all:
            for label in entry[0].items():
                self._by_label.setdefault(label, []).append(entry)

    def select(self, wanted: Selector) -> list[T]:
        """In no particular order."""
        choices = [
            [self._by_label.get((each.key, value), []) for value in each.values]
            for each in wanted
            if each.operator == "In"
        ]
        fewest = min(choices, key=lambda lists: sum(map(len, lists)), default=[self._all])
        return [item for entries in fewest for labels, item in entries if all(each.holds(labels) for each in wanted)]
