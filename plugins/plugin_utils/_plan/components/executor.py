"""How a server's control plane is run. What each component is given, a `Program`, is the same under every executor."""

from __future__ import annotations

import abc
import importlib
from collections.abc import Iterable, Mapping, Sequence

from ....module_utils._model.component import Component
from ..state.node import Node
from ..state.situation import Situation
from .units import Program

DEFAULT = "systemd"


class Executor(abc.ABC):
    # Whether it lays the patches of pods over its components. They are refused otherwise.
    has_pods = False

    @abc.abstractmethod
    def component(self, node: Node, situation: Situation, program: Program) -> Component:
        """The unit is active while the program runs, carries its log, and leaves no process behind once stopped.

        Converging, the rolling restart, a restore and a reset rely on nothing else. This is called for every program of
        a server. Pass those that the executor does not handle to `units.service`.
        """

    def faults(self, node: Node) -> Iterable[tuple[str, str, str]]:
        """The option, the problem and the remedy, for what this executor cannot honour."""
        return ()

    def warnings(self, components: Sequence[Component]) -> Iterable[str]:
        return ()

    def images(self, components: Sequence[Component]) -> list[str]:
        """What the host must have pulled before it starts these."""
        return []

    def official_images(self, versions: Mapping[str, str], registry: str) -> Mapping[str, str]:
        """By component, the images that a bundle takes along."""
        return {}


def named(name: str) -> Executor:
    return importlib.import_module(f"{__package__}.executors.{name}").EXECUTOR


def of(node: Node) -> Executor:
    return named(node.host.settings.variables.executor if node.host.is_server else DEFAULT)
