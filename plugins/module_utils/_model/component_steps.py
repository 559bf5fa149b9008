"""The steps that start and restart components."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Optional

from .access import Access
from .component import Component
from .key_steps import Leaf
from .spec import Spec


@dataclass(frozen=True)
class StartComponents(Spec):
    """Writes their files and starts those that are stopped. It restarts none that serves."""

    function = "_components.converge.start"

    data_dir: str
    components: Sequence[Component]
    timeout: int
    # A later step of this run reloads systemd.
    reload_later: bool = False
    wait: bool = False


@dataclass(frozen=True)
class WaitForComponents(Spec):
    function = "_components.converge.wait"

    data_dir: str
    components: Sequence[Component]
    timeout: int


@dataclass(frozen=True)
class StartKubeletEarly(Spec):
    function = "_steps.early_kubelet.start"

    data_dir: str
    kubelet: Component
    timeout: int
    # Its client certificate, if it needs one.
    leaf: Optional[Leaf]


@dataclass(frozen=True)
class RestartComponents(Spec):
    """One host's turn in the rolling restart."""

    function = "_steps.rolling_restart.restart"

    data_dir: str
    # In starting order.
    components: Sequence[Component]
    timeout: int
    # The names of those to remove.
    retired: Sequence[str] = ()
    # With this, the host takes the cluster's lock and checks the other servers first.
    server: Optional[Access] = None
    # The Node that must work afterwards, and where it reaches the API: on a server, at its own API server.
    node: str = ""
    api_url: str = ""
    # What to tell the operator after going back.
    advice: str = "Correct the option and run again."

    # The rest is for an upgrade.
    upgrading: bool = False
    # Each change of version, in words.
    moves: Sequence[str] = ()
    # The client URLs of the other etcd members.
    members: Sequence[str] = ()
    # The snapshot that this run took, and where.
    snapshot: str = ""
    snapshot_host: str = ""
    # The kubelet, if some of `components` are its static pods.
    runners: Sequence[Component] = ()
