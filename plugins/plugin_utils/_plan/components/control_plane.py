"""What each of a server's components is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.args import build_args
from ....module_utils._base.stamps import digest
from ....module_utils._base.urls import url_for
from ....module_utils._etcd import config_file
from ....module_utils._model import key_state
from ....module_utils._model.adoption import ADOPTING
from ....module_utils._model.checks import Check, DatastoreAnswers, EtcdHasData, FileExists, UnitRuns, UrlAnswers
from ....module_utils._model.component import File
from ....module_utils._pki.lifetime import YEAR
from ..._formats import version_table
from ..._kubeadm import installation
from ..._options.lifetime import seconds
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_key
from . import common, hardening, units
from .units import Program

FRONT_PROXY_CLIENT = "front-proxy-client"
ANONYMOUS_PATHS = (
    "/readyz",
    "/livez",
    "/healthz",
    "/api/v1/namespaces/kube-public/configmaps/cluster-info",
    # RBAC still refuses these two, until the operator binds system:service-account-issuer-discovery.
    "/.well-known/openid-configuration",
    "/openid/v1/jwks",
)
_KEYS_OF_API_SERVER = (key_state.TRUSTED_CAS, key_state.TOKEN_KEYS, key_state.ENCRYPTION_KEYS)
LOCAL_ETCD = f"https://127.0.0.1:{paths.ETCD_CLIENT_PORT}"


def etcd_options(node: Node, members: Mapping[str, str] | None = None, token: str = "") -> dict[str, Any]:
    """The arguments of `etcd_config`. Only a bootstrap, which has a token, ever says `new`."""
    layout = node.layout
    security = {
        "cert_file": layout.leaf("etcd.crt"),
        "key_file": layout.leaf("etcd.key"),
        "client_cert_auth": True,
        "trusted_ca_file": layout.key("etcd-ca.crt"),
    }
    metrics = ["127.0.0.1", *([node.ip] if node["etcd-expose-metrics"] else [])]
    extra: dict[str, Any] = {"log-level": "debug"} if node["debug"] else {}
    extra.update(version_table.etcd(node.versions["etcd"]).corruption_check)
    if node["enable-pprof"]:
        extra["enable-pprof"] = True
    return {
        "name": node.name,
        "data_dir": layout.etcd,
        "initial_advertise_peer_urls": node.peer_url,
        "initial_cluster": ",".join(
            f"{name}={url}" for name, url in sorted((members or {node.name: node.peer_url}).items())
        ),
        "initial_cluster_state": "new" if token else "existing",
        "initial_cluster_token": token,
        "listen_client_urls": f"{LOCAL_ETCD},{node.client_url}",
        "listen_metrics_urls": ",".join(f"http://{address}:{paths.ETCD_METRICS_PORT}" for address in metrics),
        "listen_peer_urls": node.peer_url,
        "advertise_client_urls": node.client_url,
        "snapshot_count": 10000,
        "heartbeat_interval": 250,
        "election_timeout": 2500,
        "client_transport_security": security,
        "peer_transport_security": security,
        "extra": {**extra, **config_file.parse_etcd_args(node["etcd-arg"])},
    }


def etcd(node: Node, situation: Situation) -> Program:
    config = File(f"{node.layout.etcd}/config", config_file.render(etcd_options(node)), volatile="initial-cluster")
    return Program(
        "etcd",
        "etcd",
        [node.program("etcd", "etcd"), f"--config-file={config.path}"],
        files=[config],
        start_conditions=[EtcdHasData(node.layout.wal, node.layout.bootstrapped), FileExists(config.path)],
        health=UrlAnswers(paths.ETCD_HEALTH),
        reads=situation.node_keys.reads(key_state.TRUSTED_CAS),
        directives=common.open_files(node),
    )


def own_authentication(node: Node) -> bool:
    """The API server takes these flags only if it has no authentication file."""
    return any(argument_key(argument).startswith("oidc-") for argument in node["kube-apiserver-arg"])


def api_health(node: Node, situation: Situation) -> UrlAnswers:
    # Asked as the balancers ask, with no credential.
    return UrlAnswers(f"{situation.access(node).api_url}/readyz", node.layout.key("ca.crt"))


def api_server(node: Node, situation: Situation) -> Program:
    layout, cluster = node.layout, situation.cluster
    given = set(map(argument_key, node["kube-apiserver-arg"]))
    authentication = common.json_file(
        layout.config("authentication.json"),
        {
            "apiVersion": "apiserver.config.k8s.io/v1beta1",
            "kind": "AuthenticationConfiguration",
            "anonymous": {"enabled": True, "conditions": [{"path": path} for path in ANONYMOUS_PATHS]},
        },
    )
    hardened, policies = hardening.api_server(node, situation)
    address_types = ["InternalIP", "ExternalIP"][:: -1 if cluster["flannel-external-ip"] else 1]
    defaults = {
        "advertise-address": node.advertised,
        "bind-address": node["bind-address"],
        "secure-port": cluster["https-listen-port"],
        "tls-cert-file": layout.leaf("kube-apiserver.crt"),
        "tls-private-key-file": layout.leaf("kube-apiserver.key"),
        "profiling": node["enable-pprof"],
        "allow-privileged": True,
        "authentication-config": None if own_authentication(node) else authentication.path,
        "authorization-mode": None if "authorization-config" in given else "Node,RBAC",
        "client-ca-file": layout.key("ca.crt"),
        "enable-admission-plugins": "NodeRestriction",
        "enable-bootstrap-token-auth": True,
        "encryption-provider-config": layout.key("encryption.json"),
        "etcd-servers": LOCAL_ETCD,
        "etcd-cafile": layout.key("etcd-ca.crt"),
        "etcd-certfile": layout.leaf("etcd-client.crt"),
        "etcd-keyfile": layout.leaf("etcd-client.key"),
        **(_external_etcd_arguments(node) if node.datastore else {}),
        "kubelet-certificate-authority": layout.key("kubelet-ca.crt"),
        "kubelet-client-certificate": layout.leaf("kubelet-client.crt"),
        "kubelet-client-key": layout.leaf("kubelet-client.key"),
        "kubelet-preferred-address-types": ",".join([*address_types, "Hostname"]),
        "enable-aggregator-routing": True,
        "proxy-client-cert-file": layout.leaf("front-proxy-client.crt"),
        "proxy-client-key-file": layout.leaf("front-proxy-client.key"),
        "requestheader-allowed-names": FRONT_PROXY_CLIENT,
        "requestheader-client-ca-file": layout.key("front-proxy-ca.crt"),
        "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-username-headers": "X-Remote-User",
        "service-account-issuer": f"https://kubernetes.default.svc.{cluster['cluster-domain']}",
        "service-account-key-file": layout.key("service-account.pub"),
        "service-account-signing-key-file": layout.key("service-account.key"),
        "service-cluster-ip-range": ",".join(cluster["service-cidr"]),
        "service-node-port-range": cluster["service-node-port-range"],
        # Give the balancers time to drop this server, then do not wait a minute for open watches.
        "shutdown-delay-duration": "5s",
        "shutdown-watch-termination-grace-period": "2s",
        **(_beside_kubeadm(node) if ADOPTING in cluster else {}),
        **hardened,
        **common.logging(node),
    }
    gates = version_table.kubernetes(node.versions["kubernetes"]).api_gates
    etcd_health: Check = DatastoreAnswers(node.datastore) if node.datastore else UrlAnswers(paths.ETCD_HEALTH)
    return Program(
        "kube-apiserver",
        "Kubernetes API server",
        [node.program("kubernetes", "kube-apiserver"), *build_args(defaults, node["kube-apiserver-arg"], gates)],
        files=[authentication, *policies],
        start_conditions=[FileExists(layout.bootstrapped), etcd_health],
        health=api_health(node, situation),
        after=["etcd"] if node.runs_etcd else [],
        reads={**_read_at_start(node), **situation.node_keys.reads(*_KEYS_OF_API_SERVER)},
        directives=common.open_files(node),
        uses_proxy=True,
    )


def controller_manager(node: Node, situation: Situation) -> Program:
    layout, cluster = node.layout, situation.cluster
    # Nodes report their own addresses, so their serving certificates come from a CA that no API client trusts.
    signers = {
        "kube-apiserver-client": "ca",
        "kubelet-client": "ca",
        "kubelet-serving": "kubelet-ca",
        "legacy-unknown": "kubelet-ca",
    }
    # A stage ahead of the servers, so that a kubelet which asks at the next stage is sure to get the new CA's.
    signers = {signer: situation.keys.signer(ca, key_state.TRUSTED) for signer, ca in signers.items()}
    lifetime = seconds(node.host.settings.variables.certificate_lifetime)
    defaults = {
        "cluster-signing-duration": None if lifetime == YEAR else f"{lifetime}s",
        **{f"cluster-signing-{signer}-cert-file": layout.key(f"{ca}.crt") for signer, ca in signers.items()},
        **{f"cluster-signing-{signer}-key-file": layout.key(f"{ca}.key") for signer, ca in signers.items()},
        "allocate-node-cidrs": True,
        "cloud-provider": "external" if "cloud-provider" in cluster else None,
        "cluster-cidr": ",".join(cluster["cluster-cidr"]),
        "service-cluster-ip-range": ",".join(cluster["service-cidr"]),
        "controllers": "*,bootstrapsigner,tokencleaner",
        "root-ca-file": layout.key("ca.crt"),
        "service-account-private-key-file": layout.key("service-account.key"),
        "use-service-account-credentials": True,
    }
    return _controller(node, situation, "kube-controller-manager", "Kubernetes controller manager", 10257, defaults)


def scheduler(node: Node, situation: Situation) -> Program:
    return _controller(node, situation, "kube-scheduler", "Kubernetes scheduler", 10259, {})


def _controller(
    node: Node, situation: Situation, name: str, description: str, port: int, own: Mapping[str, Any]
) -> Program:
    """Both talk to their own server's API, whose version is theirs."""
    url = situation.access(node).api_url
    argv, kubeconfig, health = controller_parts(node, name, node[f"{name}-arg"], url, port, own)
    return Program(
        name,
        description,
        [node.program("kubernetes", name), *argv],
        files=[kubeconfig],
        start_conditions=[api_health(node, situation)],
        health=health,
        after=["kube-apiserver"],
        reads=situation.node_keys.reads(key_state.CERTIFICATES),
        uses_proxy=True,
    )


def controller_parts(
    node: Node, name: str, extra: Sequence[str], api_url: str, port: int, own: Mapping[str, Any]
) -> tuple[list[str], File, Check]:
    """The arguments, kubeconfig and health check of a program that takes the flags of Kubernetes' controllers."""
    layout = node.layout
    user = {"client-certificate": layout.leaf(f"{name}.crt"), "client-key": layout.leaf(f"{name}.key")}
    kubeconfig = common.kubeconfig_file(layout.config(f"{name}.kubeconfig"), api_url, layout.key("ca.crt"), user)
    defaults = {
        **dict.fromkeys(("kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig"), kubeconfig.path),
        "bind-address": "127.0.0.1",
        "secure-port": port,
        "tls-cert-file": layout.leaf(f"{name}.crt"),
        "tls-private-key-file": layout.leaf(f"{name}.key"),
        "profiling": node["enable-pprof"],
        **common.logging(node),
        **own,
    }
    argv = build_args(defaults, extra)
    url = url_for(common.reachable(common.last(argv, "bind-address")), common.last(argv, "secure-port"))
    checkable = (
        common.last(argv, "secure-port") != "0" and common.last(argv, "tls-cert-file") == defaults["tls-cert-file"]
    )
    return argv, kubeconfig, UrlAnswers(f"{url}/healthz", layout.key("ca.crt")) if checkable else UnitRuns()


def upkeep(node: Node, situation: Situation) -> Program:
    settings = common.json_file(node.layout.config("upkeep.json"), situation.access(node))
    return Program(
        "upkeep",
        "renewal of certificates, approval of the kubelets' requests, and defragmentation of etcd",
        units.node_tool(node, "upkeep", settings.path),
        files=[settings],
        reads={"Node tool": situation.request.node_tool_digest},
    )


def programs(node: Node, situation: Situation) -> list[Program]:
    found = [make(node, situation) for make in (api_server, controller_manager, scheduler, upkeep)]
    return [program for program in found if not node.host.disables(program.name)]


def _beside_kubeadm(node: Node) -> dict[str, str | None]:
    """kubeadm's kubelets sign their own certificates, and its API servers can read only what they could before."""
    encrypts = installation.parse(node.host.survey.kubeadm).text("encryption-provider-config")
    encryption = {} if encrypts else {"encryption-provider-config": node.layout.adoption_encryption}
    return {"kubelet-certificate-authority": None, **encryption}


def _external_etcd_arguments(node: Node) -> dict[str, str | None]:
    files = {f"etcd-{name}": path or None for name, path in node.datastore.tls_files.items()}
    return {"etcd-servers": ",".join(node.datastore.endpoints), **files}


def _read_at_start(node: Node) -> dict[str, str]:
    """The API server loads its certificate for each connection, and the CA only once."""
    path = node.datastore.cafile
    return {"datastore-cafile": digest(node.host.survey.files.get(path))} if path else {}
