"""The steps that fetch and apply addons, and that see DNS answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional

from .access import Access
from .downloads import Download
from .spec import BundleSpec, Spec


@dataclass(frozen=True)
class ReadServer(Spec):
    """The part of a survey that the module `addon` needs."""

    function = "_addons.sources.read_server"
    takes_host_lock = False


@dataclass(frozen=True)
class FetchManifests(Spec):
    function = "_addons.sources.fetch"
    takes_host_lock = False

    urls: Sequence[str]
    # In bytes.
    limit: int
    env: Mapping[str, str]
    ca_certificates: Sequence[str]


@dataclass(frozen=True)
class InstallHelm(BundleSpec):
    function = "_addons.sources.install_helm"
    takes_host_lock = False

    download: Download
    env: Mapping[str, str]
    ca_certificates: Sequence[str] = ()
    bundle: str = ""
    delivered: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class PackagedAddons:
    """By the packaged components' names. One that is in neither `objects` nor `absent` is left as it is."""

    objects: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
    absent: Sequence[str] = ()
    # What slipway_packaged lists, if it is set.
    chosen: Sequence[str] = ()
    wait: bool = True
    # Whether servicelb is to give Traefik its addresses.
    balanced: bool = False


@dataclass(frozen=True)
class ApplyAddons(BundleSpec):
    function = "_addons.step.apply"

    access: Access
    timeout: int
    # In order, as plugin_utils/_addons/loading.py gives them.
    addons: Sequence[Mapping[str, Any]]
    # `inventory`, `module` or `packaged`. None touches another's addons.
    owner: str = "inventory"
    # Whether `addons` are all that the owner has, so that any other is removed. If not, only `absent` are.
    complete: bool = False
    absent: Sequence[str] = ()
    packaged: PackagedAddons = field(default_factory=PackagedAddons)
    runner: str = "direct"
    job_image: str = ""
    # Helm's path. Empty if no chart is listed.
    helm: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    # The pod network or the Service proxy may be among the addons, so waiting is put off until all are applied.
    network_pending: bool = False
    # Set if the server has no Helm yet. Check mode installs none, and so takes one for the length of the step.
    helm_download: Optional[Download] = None
    ca_certificates: Sequence[str] = ()
    bundle: str = ""
    delivered: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DnsService:
    deployment: str
    tolerations: Sequence[Mapping[str, str]]
    # Where to ask, and for which name.
    address: str
    name: str


@dataclass(frozen=True)
class WaitForDns:
    access: Access
    timeout: int
    # None if there is no DNS to wait for.
    service: Optional[DnsService]
    # `pod network` or `Service proxy`, if the operator has chosen to bring one.
    needs: str
    # The nodes that wait for that pod network.
    awaited: Sequence[str]
    # The objects of a CoreDNS that is no longer wanted.
    leftovers: Sequence[Mapping[str, Any]]
    # The cluster has grown, so there may be room for its pods to keep apart.
    spread: bool = False


@dataclass(frozen=True)
class ApplyAddonsAndWaitForDns(ApplyAddons):
    """One step, as every run does both, and a call costs more than either has to do in a quiet run."""

    function = "_steps.dns_check.after_addons"

    dns: Optional[WaitForDns] = None
