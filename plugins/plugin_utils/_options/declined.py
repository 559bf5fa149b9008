"""The rows of the options table that change nothing: requests that already hold, warnings and refusals.

An option is refused only if going on without it would do harm, or break what its user relies on.
"""

from __future__ import annotations

from functools import partial

from .option import Option

holds = partial(Option, status="holds", scope="server")
ignored = partial(Option, status="ignored", scope="server")
refused = partial(Option, status="refused", scope="server")

# fmt: off
vpn = partial(refused, scope="node", reason="Slipway does not manage Tailscale.",
              alternative="Join the VPN first, then name its interface in flannel-iface and its address in node-ip.")
reset = partial(refused, reason="Left in a configuration, a reset would evict the other servers at every start.",
                alternative="Remove it. Run the playbook restore, with a snapshot or `survivor` as slipway_snapshot.")
helm = partial(ignored, reason="No Helm controller is installed.", alternative="List charts in slipway_addons.")
supervisor = partial(ignored, reason="There is no supervisor process in front of the API server.",
                     alternative="Use https-listen-port and bind-address.")

DECLINED: tuple[Option, ...] = (
    holds("cluster-init", "bool", holds=(True, False), environment="K3S_CLUSTER_INIT",
          reason="Servers always run etcd, and bootstrap a cluster when there is none."),
    holds("secrets-encryption", "bool", holds=(True,),
          reason="Secrets are always encrypted at rest.", alternative="Remove it."),
    holds("tls-san-security", "bool", default=True, holds=(True,),
          reason="The certificate holds only the names that are configured.", alternative="List the names in tls-san."),
    holds("disable-helm-controller", "bool", holds=(True,),
          reason="No Helm controller is installed.", alternative="List charts in slipway_addons."),
    holds("egress-selector-mode", "text", default="agent", holds=("disabled",),
          reason="The API server reaches nodes and pods directly, without tunnels.",
          alternative="Let servers reach port 10250 of every node."),
    holds("advertise-port", "count", reason="The API server publishes the port on which it listens.",
          alternative="Set https-listen-port."),

    refused("rootless", "bool", scope="node", reason="The components run as system services, as root.",
            alternative="Remove it, and confine pods with user namespaces (hostUsers: false)."),
    ignored("prefer-bundled-bin", "bool", scope="node", reason="No iptables or other system tools are bundled.",
            alternative="Remove it: the distribution's packages are installed and used."),
    vpn("vpn-auth", "text", environment="K3S_VPN_AUTH", secret=True),
    vpn("vpn-auth-file", "text", environment="K3S_VPN_AUTH_FILE"),
    ignored("servicelb-namespace", "text", default="kube-system", reason="servicelb runs no pods.",
            alternative="Remove it."),
    reset("cluster-reset", "bool", environment="K3S_CLUSTER_RESET"),
    reset("cluster-reset-restore-path", "text"),
    ignored("kine-tls", "bool", reason="There is no kine: the API server talks to etcd itself.",
            alternative="Remove it."),
    ignored("etcd-snapshot-reconcile-interval", "text", default="10m",
            reason="Snapshots are not listed as objects in the API.", alternative="Look in etcd-snapshot-dir."),
    refused("etcd-s3-config-secret", "text", reason="A Secret cannot be read when the cluster has to be restored.",
            alternative="Set the other etcd-s3 options, with the keys in Ansible Vault."),
    refused("disable-apiserver", "bool", reason="Every server runs an API server.",
            alternative="Remove it. For hosts that run only etcd, set that up yourself and use datastore-endpoint."),
    refused("disable-etcd", "bool", reason="Either every server runs etcd, or none does.",
            alternative="Remove it. For an etcd on other hosts, use datastore-endpoint."),
    refused("disable-agent", "bool", reason="Every server is also a Node.",
            alternative="Keep pods off it with node-taint: CriticalAddonsOnly=true:NoExecute."),
    ignored("embedded-registry", "bool", reason="Nodes do not share images, and each pulls from the registries.",
            alternative="Name a mirror in slipway_registries, or install Spegel."),
    ignored("supervisor-metrics", "bool", reason="There is no supervisor process.",
            alternative="Scrape the components' own metrics."),
    supervisor("supervisor-port", "count"),
    supervisor("apiserver-port", "count"),
    supervisor("apiserver-bind-address", "text"),
    helm("helm-job-image", "text"),
    helm("helm-controller-arg", "text[]"),
)
# fmt: on
