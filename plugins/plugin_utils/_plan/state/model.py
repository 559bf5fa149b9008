"""What goes into a plan and what comes out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ....module_utils._model.access import Datastore
from ....module_utils._model.component import State
from ....module_utils._model.own_state import Remedy
from ....module_utils._model.record import NodeRecord
from ....module_utils._model.spec import Spec
from ....module_utils._model.survey import Survey
from ..._addons.model import Addons
from ..._export.kubeconfig import Export
from ..._formats.faults import Fault
from ..._options.cloud import CloudController
from ..._options.settings import Settings
from .controller_steps import ControllerSpec
from .patching import Patching
from .tasks import Task

# What a check finds: the option at fault, the problem and the remedy.
Findings = Iterator[tuple[str, str, str]]

SWITCHES = {"kube-scheduler": "disable-scheduler", "kube-controller-manager": "disable-controller-manager"}


T = TypeVar("T")


@dataclass(frozen=True)
class Host:
    """One entry of the inventory. Its name there says nothing of its node's name or address."""

    name: str
    role: str
    settings: Settings
    # Empty if the host could not be read. It is then unknown, not fresh.
    survey: Survey
    # Inside the run's --limit. No file changes on a host that is not.
    selected: bool = True
    connection_address: str = ""

    @property
    def is_server(self) -> bool:
        return self.role == "server"

    @property
    def record(self) -> NodeRecord:
        return self.survey.record

    @property
    def data_dir(self) -> str:
        """Where its state is now, whatever the option says."""
        return self.record.data_dir or self.settings["data-dir"]

    @property
    def ca(self) -> str:
        """The hash of the CA of the cluster that the host belongs to."""
        return self.survey.ca or self.survey.node_ca

    @property
    def settled(self) -> bool:
        """Whether a cluster may rely on what the host has recorded."""
        return bool(self.survey.bootstrapped or self.survey.node_ca or self.survey.damaged(Remedy.NEW_IDENTITY))

    @property
    def adopted(self) -> bool:
        """kubeadm had set it up. Its runtime and its CNI plugins stay the operator's."""
        return self.record.adopted or bool(self.survey.kubeadm)

    @property
    def datastore(self) -> Datastore:
        """The external etcd that the server has on record, if any."""
        return self.record.access.datastore

    @property
    def serving(self) -> bool:
        """Whether its API server answers, and its etcd if it has one."""
        return bool(self.survey.cluster and (self.survey.members or self.datastore))

    @property
    def cloud_controller(self) -> CloudController:
        """The one that it is to run, or one with no provider."""
        runs = self.is_server and not self.settings["disable-cloud-controller"]
        return self.settings.variables.cloud_controller if runs else CloudController()

    def disables(self, component: str) -> bool:
        return component in SWITCHES and self.settings[SWITCHES[component]]

    def state(self, component: str) -> State:
        return self.survey.components.get(component) or State()

    def fault(self, option: str, problem: str, remedy: str) -> Fault:
        return Fault(self.name, self.settings.origin(option) if option else "", problem, remedy)


@dataclass(frozen=True)
class Request:
    hosts: tuple[Host, ...]
    # Every server and agent in the inventory, also those outside the limit that were not read.
    inventory: frozenset[str]
    # Random text, for the token of a bootstrap.
    entropy: str
    node_tool_digest: str
    now: float
    addons: Addons = field(default_factory=Addons)
    patching: Patching = field(default_factory=Patching)
    check_mode: bool = False


@dataclass(frozen=True)
class Step:
    spec: Spec | ControllerSpec
    # In check mode the step runs if it supports that. If not, `check_message` is reported as a change.
    supports_check_mode: bool = False
    check_message: str = ""
    # Hosts that must not have failed so far.
    requires: tuple[str, ...] = ()
    # For preflight: a failure is reported with the other faults, as one of this variable.
    variable: str = ""

    def spec_as(self, kind: type[T]) -> T:
        if not isinstance(self.spec, kind):
            raise TypeError(f"The step has a {type(self.spec).__name__}, not a {kind.__name__}.")
        return self.spec


@dataclass
class Plan:
    # Found before any change, and then nothing is done.
    faults: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Paragraphs that are printed even if there are faults.
    report: list[str] = field(default_factory=list)
    # Work that is unsafe now. The rest is done, and the run ends with these as its error.
    postponed: list[str] = field(default_factory=list)
    steps: dict[str, dict[Task, Step]] = field(default_factory=dict)
    # The cluster's steps run once, on the lead: any server that is up.
    cluster_steps: dict[Task, Step] = field(default_factory=dict)
    lead: str = ""
    # Hosts by the play or loop that they take part in.
    groups: dict[str, list[str]] = field(default_factory=dict)
    serial: str = "1"
    command_lines: dict[str, list[str]] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    # The kubeconfig that the run will write, which the controller checks before any change.
    export: Export | None = None

    def add(
        self,
        host: Host | None,
        task: Task,
        spec: Spec | ControllerSpec,
        *,
        supports_check_mode: bool = False,
        check_message: str = "",
        requires: tuple[str, ...] = (),
        variable: str = "",
    ) -> None:
        """`host` is None for a task that runs once for the cluster."""
        if task.runs_once != (host is None):
            raise ValueError(f"The task {task} runs {'once' if task.runs_once else 'on a host'}.")
        step = Step(spec, supports_check_mode, check_message, requires, variable)
        if host is None:
            self.cluster_steps[task] = step
            return
        own, play = self.steps.setdefault(host.name, {}), task.plays[not host.is_server]
        if not any(play == earlier.plays[not host.is_server] for earlier in own):
            self.groups.setdefault(play, []).append(host.name)
        own[task] = step
