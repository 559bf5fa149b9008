"""What goes into a plan and what comes out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._model.component import State
from ..._addons.model import Addons
from ..._formats.faults import Fault
from ..._options.cloud import CloudController
from ..._options.settings import Settings
from .patching import Patching

# What a check finds: the option at fault, the problem and the remedy.
Findings = Iterator[tuple[str, str, str]]

SWITCHES = {"kube-scheduler": "disable-scheduler", "kube-controller-manager": "disable-controller-manager"}


@dataclass(frozen=True)
class Host:
    """One entry of the inventory. Its name there says nothing of its node's name or address."""

    name: str
    role: str
    settings: Settings
    # Empty if the host could not be read. It is then unknown, not blank.
    survey: Mapping[str, Any]
    # Inside the run's --limit. No file changes on a host that is not.
    selected: bool = True
    connection_address: str = ""

    @property
    def is_server(self) -> bool:
        return self.role == "server"

    @property
    def record(self) -> Mapping[str, Any]:
        return self.survey.get("record", {})

    @property
    def ca(self) -> str:
        """The hash of the CA of the cluster that the host belongs to."""
        return self.survey.get("ca") or self.survey.get("node_ca", "")

    @property
    def settled(self) -> bool:
        """Whether a cluster may rely on what the host has recorded."""
        return bool(self.survey.get("formed") or self.survey.get("node_ca"))

    @property
    def datastore(self) -> Mapping[str, Any]:
        """The outside etcd that the server has on record, if any."""
        return self.record.get("access", {}).get("datastore", {})

    @property
    def serving(self) -> bool:
        """Whether its API server answers, and its etcd if it has one."""
        return "cluster" in self.survey and ("members" in self.survey or bool(self.datastore))

    @property
    def cloud_controller(self) -> CloudController:
        """The one that it is to run, or one with no provider."""
        runs = self.is_server and not self.settings["disable-cloud-controller"]
        return self.settings.variables.cloud_controller if runs else CloudController()

    def disables(self, component: str) -> bool:
        return component in SWITCHES and self.settings[SWITCHES[component]]

    def state(self, component: str) -> State:
        return State(**self.survey.get("components", {}).get(component, {}))

    def fault(self, option: str, problem: str, remedy: str) -> Fault:
        return Fault(self.name, self.settings.origin(option) if option else "", problem, remedy)


@dataclass(frozen=True)
class Request:
    hosts: tuple[Host, ...]
    # Every server and agent in the inventory, also those outside the limit that were not read.
    inventory: frozenset[str]
    # Random text, for the token of a founding.
    entropy: str
    node_tool_digest: str
    now: float
    addons: Addons = field(default_factory=Addons)
    patching: Patching = field(default_factory=Patching)


@dataclass(frozen=True)
class Step:
    module: str
    spec: Mapping[str, Any]
    # In check mode the module is called if `rehearse`. If not, `would` is reported as a change.
    rehearse: bool = False
    would: str = ""
    # Keys of the spec that come from earlier steps: (host, step, key). The host is empty for the cluster's steps.
    inputs: Mapping[str, tuple[str, str, str]] = field(default_factory=dict)
    # The same from several hosts, as a mapping by host: (hosts, step, key).
    gathered: Mapping[str, tuple[tuple[str, ...], str, str]] = field(default_factory=dict)
    # Hosts that must not have failed so far.
    requires: tuple[str, ...] = ()
    # Keys of the spec that the action fills in: `absent` (hosts that have failed) and `node_tool`.
    extras: tuple[str, ...] = ()
    # For preflight: a failure is kept for the verdict, as a fault of this variable.
    blames: str = ""


@dataclass
class Plan:
    # Found before any change, and then nothing is done.
    faults: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Work that is unsafe now. The rest is done, and the run ends with these as its error.
    postponed: list[str] = field(default_factory=list)
    steps: dict[str, dict[str, Step]] = field(default_factory=dict)
    # The cluster's steps run once, on the lead: any server that is up.
    cluster_steps: dict[str, Step] = field(default_factory=dict)
    lead: str = ""
    # Hosts by the play or loop that they take part in.
    groups: dict[str, list[str]] = field(default_factory=dict)
    serial: str = "1"
    command_lines: dict[str, list[str]] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)

    def add(self, host: str, group: str, name: str, step: Step) -> None:
        self.steps.setdefault(host, {})[name] = step
        members = self.groups.setdefault(group, [])
        if group and (not members or members[-1] != host):
            members.append(host)
