"""The steps that make, hand on and renew keys and certificates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Optional

from .access import Access
from .key_state import SiteCa
from .record import Bootstrap
from .spec import Spec, StampedSpec


@dataclass(frozen=True)
class Leaf:
    """A certificate as it is wanted. A server stores these, so the field names are a stored format."""

    # The name of the CA that signs it.
    ca: str
    name: str
    groups: Sequence[str]
    usages: Sequence[str]
    hosts: Sequence[str]
    # In seconds.
    lifetime: int


@dataclass(frozen=True)
class RequestKeys(Spec):
    function = "_cluster.keys.request"


@dataclass(frozen=True)
class ShareKeys(Spec):
    function = "_cluster.keys.share"

    data_dir: str
    create: bool
    bootstrap: Optional[Bootstrap]
    encryption_provider: str
    # The one-time public key of each server that needs the keys.
    receivers: Mapping[str, str]
    # The way to an external etcd that this new cluster is to claim.
    claim: Optional[Access] = None
    site_ca: Optional[SiteCa] = None
    # In an adoption: by a key's name, the files of kubeadm that hold it, and the text of its encryption.json.
    adopted: Mapping[str, Sequence[str]] = field(default_factory=dict)
    encryption: str = field(default="", repr=False)


@dataclass(frozen=True)
class ReceiveKeys(Spec):
    function = "_cluster.keys.receive"

    data_dir: str
    bootstrap: Optional[Bootstrap]
    # The tokens of unfinished bootstraps that `bootstrap` replaces.
    abandoned: Sequence[str]
    sealed: str = ""


@dataclass(frozen=True)
class SharedKubeconfig:
    path: str
    mode: int
    gid: int


@dataclass(frozen=True)
class PersonalKubeconfig:
    path: str
    uid: int
    gid: int


@dataclass(frozen=True)
class IssueCertificates(StampedSpec):
    """The server stores it as wanted.json, and renewals between runs follow that."""

    function = "_cluster.certificates.ensure"
    stamp = "certificates"

    data_dir: str
    leaves: Mapping[str, Leaf]
    kubelet: Leaf
    # The context and the server of the kubeconfigs.
    context: str
    url: str
    kubeconfig: SharedKubeconfig
    personal_kubeconfigs: Sequence[PersonalKubeconfig]


@dataclass(frozen=True)
class SignAdministrator(Spec):
    function = "_cluster.certificates.sign_administrator"
    takes_host_lock = False

    data_dir: str
    leaf: Leaf
    public_key: str


@dataclass(frozen=True)
class EstablishIdentity(Spec):
    function = "_cluster.identity.establish"

    data_dir: str
    servers: Sequence[str]
    ca: str
    # Whether the kubelet needs a certificate. A server signs `leaf` itself, and an agent asks with `token`.
    renew: bool
    leaf: Optional[Leaf] = None
    token: str = ""
    # Components to stop, since they put back at their start what the node has lost.
    restart: Sequence[str] = ()
    # Its certificates are from CAs that are being retired. An agent asks this API for the next, as its node.
    reissue: bool = False
    node: str = ""
    api_url: str = ""
    timeout: int = 0


@dataclass(frozen=True)
class RenewServerCertificates(Spec):
    function = "_steps.rotate_certs.renew_server"

    access: Access
    timeout: int


@dataclass(frozen=True)
class RenewKubeletCertificates(Spec):
    function = "_steps.rotate_certs.renew_kubelet"

    data_dir: str
    timeout: int
    # Empty on a server, which signs its own.
    token: str = ""


@dataclass(frozen=True)
class RevokeToken(Spec):
    function = "_steps.rotate_certs.revoke"

    access: Access
    timeout: int
    token: str
