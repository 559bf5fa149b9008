"""What components need in order to start again, as far as that can be known while they still run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence

from .._base import paths
from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._model import quotas
from .._model.component import Component
from .guard import MIB, SMALL_FILES

# etcd allocates its next write-ahead log in one piece.
ETCD_ROOM = 64 * MIB


def room(layout: Layout, components: Sequence[Component]) -> dict[str, int]:
    directories = [os.path.dirname(file.path) for component in components for file in component.files]
    # A unit's start conditions write in /run.
    needed = dict.fromkeys([*directories, layout.components, paths.RUN], SMALL_FILES)
    if any(component.name == "etcd" for component in components):
        needed[layout.etcd] = ETCD_ROOM
    return needed


def files_read_by(layout: Layout, component: Component) -> list[str]:
    """The keys, certificates and programs of Slipway's that the component's own files name."""
    directories = "|".join(map(re.escape, (layout.keys, os.path.dirname(layout.leaf("")))))
    pattern = re.compile(
        rf"(?:{directories}|{re.escape(paths.PROGRAMS)}/[a-z]+/[\w.-]+)/[\w.-]+"
        rf"|{re.escape(paths.NODE_TOOL)}|{re.escape(layout.node_ca)}"
    )
    named = {path for file in component.files for path in pattern.findall(file.content)}
    return sorted(named - {file.path for file in component.files})


def insist_on_files(layout: Layout, components: Iterable[Component]) -> None:
    """A program runs on without the files that it has read. Its previous settings would not start without them."""
    for component in components:
        for path in files_read_by(layout, component):
            if not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path)):
                raise SlipwayError(
                    f"{path} is missing or empty, and {component.unit} could not start without it. "
                    "Nothing was stopped here. Put it back, or run site.yml if this was another playbook."
                )


def insist_on_quota(before: Component, after: Component, measure: Callable[[], int]) -> None:
    """One member over its quota stops the writes of all."""
    old, new = (quotas.quota_in("\n".join(file.content for file in each.files)) for each in (before, after))
    if new < old and not quotas.fits(size := measure(), new):
        raise SlipwayError(
            f"etcd's database has {quotas.amount(size)}, so a quota of {quotas.amount(new)} would make the cluster "
            "refuse writes. Nothing was stopped here. Set a larger quota-backend-bytes in etcd-arg."
        )
