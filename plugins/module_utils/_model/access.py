"""How a step reaches etcd and the API. node.json holds an Access, so its field names are a stored format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._base.paths import Layout
from .serialization import optional

# In the cluster's settings: the floating `address`, and in `peers` each server's own address on that network.
VIP_KEY = "api-vip"


@dataclass(frozen=True)
class Datastore:
    """An external etcd. Any of the paths may be empty. Without endpoints it stands for none, and is false."""

    endpoints: Sequence[str] = field(default_factory=list)
    cafile: str = ""
    certfile: str = ""
    keyfile: str = ""

    def __bool__(self) -> bool:
        return bool(self.endpoints)

    @property
    def tls_files(self) -> dict[str, str]:
        return {"cafile": self.cafile, "certfile": self.certfile, "keyfile": self.keyfile}


@dataclass(frozen=True)
class Access:
    """From a server, as the administrator. An agent's is empty, and false."""

    data_dir: str = ""
    node_name: str = ""
    peer_url: str = ""
    etcdctl: str = ""
    etcd_endpoints: Sequence[str] = field(default_factory=list)
    api_port: int = 0
    api_url: str = ""
    datastore: Datastore = optional(Datastore)

    def __bool__(self) -> bool:
        return bool(self.data_dir)

    @property
    def layout(self) -> Layout:
        return Layout(self.data_dir)


@dataclass(frozen=True)
class KubeletAccess:
    """From an agent that has no server to ask, with its kubelet's identity."""

    data_dir: str
    api_url: str


@dataclass(frozen=True)
class VipSettings:
    """For slipway-vip. The peers are not here, so that a server that joins restarts no other's."""

    access: Access
    address: str
    interface: str
    source: str
    router_id: int
