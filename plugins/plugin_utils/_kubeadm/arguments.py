"""The control plane's flags that kubeadm does not set by itself, and so are the operator's."""

from __future__ import annotations

from .installation import API_SERVER, ETCD, MANAGER, SCHEDULER, Program

_KUBECONFIGS = "kubeconfig authentication-kubeconfig authorization-kubeconfig"
# Slipway has a file of its own, or an option, in the place of each.
REPLACED = {
    API_SERVER: "advertise-address bind-address secure-port service-cluster-ip-range service-node-port-range "
    "client-ca-file tls-cert-file tls-private-key-file kubelet-client-certificate kubelet-client-key "
    "proxy-client-cert-file proxy-client-key-file requestheader-client-ca-file service-account-key-file "
    "service-account-signing-key-file encryption-provider-config etcd-servers etcd-cafile etcd-certfile etcd-keyfile",
    MANAGER: f"{_KUBECONFIGS} client-ca-file cluster-signing-cert-file cluster-signing-key-file root-ca-file "
    "requestheader-client-ca-file service-account-private-key-file cluster-cidr service-cluster-ip-range",
    SCHEDULER: _KUBECONFIGS,
    ETCD: "name data-dir advertise-client-urls initial-advertise-peer-urls initial-cluster initial-cluster-state "
    "initial-cluster-token listen-client-urls listen-metrics-urls listen-peer-urls cert-file key-file trusted-ca-file "
    "peer-cert-file peer-key-file peer-trusted-ca-file",
}
_LOCAL = "bind-address=127.0.0.1 leader-elect=true profiling=false"
# With these, Slipway's components do the same unasked.
USUAL = {
    API_SERVER: "allow-privileged=true authorization-mode=Node,RBAC enable-admission-plugins=NodeRestriction "
    "enable-bootstrap-token-auth=true kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname profiling=false "
    "enable-aggregator-routing=true requestheader-allowed-names=front-proxy-client "
    "requestheader-extra-headers-prefix=X-Remote-Extra- requestheader-group-headers=X-Remote-Group "
    "requestheader-username-headers=X-Remote-User service-account-issuer=https://kubernetes.default.svc.{domain}",
    MANAGER: f"{_LOCAL} allocate-node-cidrs=true cluster-name=kubernetes controllers=*,bootstrapsigner,tokencleaner "
    "use-service-account-credentials=true",
    SCHEDULER: _LOCAL,
    ETCD: "client-cert-auth=true peer-client-cert-auth=true snapshot-count=10000 "
    "experimental-initial-corrupt-check=true feature-gates=InitialCorruptCheck=true "
    "experimental-watch-progress-notify-interval=5s watch-progress-notify-interval=5s",
}


def extra(name: str, program: Program, domain: str) -> list[str]:
    """As `key=value`. A flag that is given twice stays whole, since its order may matter."""
    replaced, usual = REPLACED[name].split(), USUAL[name].format(domain=domain).split()
    return [
        f"{key}={value}"
        for key, value in program.flags
        if key not in replaced and (f"{key}={value}" not in usual or len(program.values(key)) > 1)
    ]
