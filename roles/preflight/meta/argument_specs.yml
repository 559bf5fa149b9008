# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Reads the hosts, makes the plan and reports every fault before anything changes
    description:
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_config:
        type: raw
        description:
          - Options of all hosts, as a mapping or YAML text.
        options:
          config:
            type: str
            description:
              - Options file on the host. Files in C(<config>.d) are read after it, in name order.
              - 'Type: path. Scope: node.'
              - Also written C(c).
            default: /etc/rancher/k3s/config.yaml
          debug:
            type: bool
            description:
              - Makes the components log in detail.
              - 'Type: boolean. Scope: node.'
            default: false
          v:
            type: int
            description:
              - Log verbosity of the Kubernetes components.
              - 'Type: number. Scope: node.'
          vmodule:
            type: str
            description:
              - Log verbosity by source file, as C(pattern=N,pattern=N).
              - 'Type: pattern list. Scope: node.'
          log:
            type: str
            description:
              - Sends the components' logs to a file instead of the journal.
              - 'Type: path. Scope: node.'
              - Also written C(l).
          alsologtostderr:
            type: bool
            description:
              - With C(log), writes to the journal as well.
              - 'Type: boolean. Scope: node.'
            default: false
          token:
            type: str
            description:
              - Lets agents join with only C(server) and this secret. Plain, or C(K10<CA hash>::<secret>).
              - 'Type: secret. Scope: node.'
              - Also written C(t).
          token-file:
            type: str
            description:
              - File on the host that holds C(token).
              - 'Type: path. Scope: node.'
          server:
            type: str
            description:
              - The API server through which an agent joins when no server is in the inventory. With
                C(disable-apiserver-lb), the one that it always uses.
              - 'Type: https URL. Scope: node.'
              - Also written C(s).
          data-dir:
            type: str
            description:
              - Directory for the node's state.
              - 'Type: path. Scope: node.'
              - Also written C(d).
            default: /var/lib/slipway
          node-name:
            type: str
            description:
              - 'Name of the Node, lower-cased. Unset: the machine''s host name.'
              - 'Type: name. Scope: node.'
          with-node-id:
            type: bool
            description:
              - Adds a lasting suffix of eight hexadecimal digits to the Node's name.
              - 'Type: boolean. Scope: node.'
            default: false
          node-label:
            type: list
            description:
              - Labels of the Node, as C(key=value). Later runs add, change and remove them.
              - 'Type: label. Scope: node.'
            elements: str
          node-taint:
            type: list
            description:
              - Taints of the Node, as C(key=value:Effect). Later runs add, change and remove them.
              - 'Type: taint. Scope: node.'
            elements: str
          node-ip:
            type: list
            description:
              - 'The Node''s IPv4 address, and its IPv6 one. Unset: the one it joined with, else that
                of C(flannel-iface), C(advertise-address) or the default route.'
              - 'Type: IP address. Scope: node.'
              - Also written C(i).
            elements: str
          node-external-ip:
            type: list
            description:
              - The Node's external addresses.
              - 'Type: IP address. Scope: node.'
            elements: str
          node-internal-dns:
            type: list
            description:
              - The Node's internal DNS names.
              - 'Type: DNS name. Scope: node.'
            elements: str
          node-external-dns:
            type: list
            description:
              - The Node's external DNS names.
              - 'Type: DNS name. Scope: node.'
            elements: str
          bind-address:
            type: str
            description:
              - 'Where the API server and the kubelet listen: on all addresses, or on C(node-ip).'
              - 'Type: IP address. Scope: node.'
            default: 0.0.0.0
          resolv-conf:
            type: str
            description:
              - Resolver file that the kubelet gives to pods.
              - 'Type: path. Scope: node.'
          lb-server-port:
            type: int
            description:
              - Loopback port of the node's API balancer.
              - 'Type: port. Scope: node.'
            default: 6444
          disable-apiserver-lb:
            type: bool
            description:
              - Connects the agent to one API address, without the local balancer.
              - 'Type: boolean. Scope: agent.'
            default: false
          image-credential-provider-bin-dir:
            type: str
            description:
              - Directory of the kubelet's credential provider plugins.
              - 'Type: path. Scope: node.'
            default: /var/lib/rancher/credentialprovider/bin
          image-credential-provider-config:
            type: str
            description:
              - Configuration of those plugins.
              - 'Type: path. Scope: node.'
            default: /var/lib/rancher/credentialprovider/config.yaml
          container-runtime-endpoint:
            type: str
            description:
              - Socket of a runtime that you run, used instead of our containerd.
              - 'Type: socket. Scope: node.'
          image-service-endpoint:
            type: str
            description:
              - Socket of an image service that you run.
              - 'Type: socket. Scope: node.'
          docker:
            type: bool
            description:
              - Uses Docker, through a cri-dockerd that is already installed.
              - 'Type: boolean. Scope: node.'
            default: false
          default-runtime:
            type: str
            description:
              - The runtime (docs/guides/runtimes.md) of pods that name no RuntimeClass.
              - 'Type: name. Scope: node.'
            default: runc
          snapshotter:
            type: str
            description:
              - containerd's snapshotter.
              - 'Type: name. Scope: node.'
            default: overlayfs
          pause-image:
            type: str
            description:
              - 'Sandbox image. Unset: the one that belongs to the Kubernetes version.'
              - 'Type: image. Scope: node.'
          private-registry:
            type: str
            description:
              - Registry mirrors and credentials, in the format of k3s's C(registries.yaml).
              - 'Type: path. Scope: node.'
            default: /etc/rancher/k3s/registries.yaml
          disable-default-registry-endpoint:
            type: bool
            description:
              - Never falls back from a mirror to the registry itself.
              - 'Type: boolean. Scope: node.'
            default: false
          airgap-extra-registry:
            type: list
            description:
              - Also tags the images imported from C(<data-dir>/agent/images) under these registries.
              - 'Type: registry. Scope: node.'
            elements: str
          nonroot-devices:
            type: bool
            description:
              - Gives devices in a container to the user and group of the pod.
              - 'Type: boolean. Scope: node.'
            default: false
          flannel-iface:
            type: str
            description:
              - 'Interface for pod traffic between nodes. Unset: that of C(node-ip).'
              - 'Type: interface name. Scope: node.'
          flannel-conf:
            type: str
            description:
              - Flannel's C(net-conf.json). Its C(Backend) C(Type), C(VNI), C(Port) and C(MTU) apply.
              - 'Type: path. Scope: node.'
          flannel-cni-conf:
            type: str
            description:
              - A CNI configuration list, installed in place of ours.
              - 'Type: path. Scope: node.'
          no-flannel:
            type: bool
            description:
              - Sets up no pod network on this node.
              - 'Type: boolean. Scope: node.'
              - 'Deprecated: use C(flannel-backend: none).'
            default: false
          kubelet-arg:
            type: list
            description:
              - Extra arguments of the kubelet.
              - 'Type: argument. Scope: node.'
            elements: str
          kube-proxy-arg:
            type: list
            description:
              - Extra arguments of kube-proxy.
              - 'Type: argument. Scope: node.'
            elements: str
          selinux:
            type: bool
            description:
              - 'Has containerd give each pod an SELinux label. Unset: on where the host has SELinux.'
              - 'Type: boolean. Scope: node.'
            default: false
          disable-selinux:
            type: bool
            description:
              - The opposite of C(selinux). Setting both is an error.
              - 'Type: boolean. Scope: node.'
              - 'Deprecated: use C(selinux).'
            default: false
          cluster-secret:
            type: str
            description:
              - The old name of C(token).
              - 'Type: secret. Scope: node.'
              - 'Deprecated: use C(token).'
          protect-kernel-defaults:
            type: bool
            description:
              - Sets the kernel settings that the kubelet needs, and keeps the kubelet from changing
                any.
              - 'Type: boolean. Scope: node.'
            default: false
          enable-pprof:
            type: bool
            description:
              - Turns on the components' profiling endpoints.
              - 'Type: boolean. Scope: node.'
            default: false
          https-listen-port:
            type: int
            description:
              - Port of the API server. Fixed once the cluster exists.
              - 'Type: port. Scope: cluster.'
            default: 6443
          advertise-address:
            type: str
            description:
              - Address that the API server publishes to the cluster.
              - 'Type: IP address. Scope: server.'
          tls-san:
            type: list
            description:
              - Extra names and addresses in the API server's certificate.
              - 'Type: name or address. Scope: server.'
            elements: str
          cluster-cidr:
            type: list
            description:
              - IPv4 range of pods, and for dual stack an IPv6 one. Fixed once the cluster exists.
              - 'Type: address range. Scope: cluster.'
            default:
              - 10.42.0.0/16
            elements: str
          service-cidr:
            type: list
            description:
              - IPv4 range of Services, and optionally an IPv6 one. Fixed once the cluster exists.
              - 'Type: address range. Scope: cluster.'
            default:
              - 10.43.0.0/16
            elements: str
          cluster-dns:
            type: list
            description:
              - 'Addresses of the DNS Service. Unset: the tenth of each C(service-cidr). Fixed once
                the cluster exists.'
              - 'Type: IP address. Scope: cluster.'
            elements: str
          cluster-domain:
            type: str
            description:
              - DNS suffix of Services. Fixed once the cluster exists.
              - 'Type: DNS name. Scope: cluster.'
            default: cluster.local
          service-node-port-range:
            type: str
            description:
              - Ports for NodePort Services.
              - 'Type: port range. Scope: cluster.'
            default: 30000-32767
          flannel-backend:
            type: str
            description:
              - How pod traffic travels between nodes. C(none) leaves it to your plugin. Fixed once
                the cluster exists.
              - 'Type: vxlan, host-gw, wireguard-native, none. Scope: cluster.'
            default: vxlan
          flannel-ipv6-masq:
            type: bool
            description:
              - Gives IPv6 traffic that leaves the cluster its node's address.
              - 'Type: boolean. Scope: cluster.'
            default: false
          flannel-external-ip:
            type: bool
            description:
              - Carries pod traffic, and the API server's calls to kubelets, to the nodes' external
                addresses.
              - 'Type: boolean. Scope: cluster.'
            default: false
          write-kubeconfig:
            type: str
            description:
              - Where the server keeps an admin kubeconfig.
              - 'Type: path. Scope: server.'
              - Also written C(o).
            default: /etc/slipway/admin.kubeconfig
          write-kubeconfig-mode:
            type: str
            description:
              - Mode of that file.
              - 'Type: octal mode. Scope: server.'
            default: '0600'
          write-kubeconfig-group:
            type: str
            description:
              - Group of that file.
              - 'Type: group. Scope: server.'
          agent-token:
            type: str
            description:
              - A second secret with which agents can join, as they can with C(token).
              - 'Type: secret. Scope: cluster.'
          agent-token-file:
            type: str
            description:
              - File on the host that holds C(agent-token).
              - 'Type: path. Scope: server.'
          kube-apiserver-arg:
            type: list
            description:
              - Extra arguments of the API server.
              - 'Type: argument. Scope: server.'
            elements: str
          kube-controller-manager-arg:
            type: list
            description:
              - Extra arguments of the controller manager.
              - 'Type: argument. Scope: server.'
              - Also written C(kube-controller-arg).
            elements: str
          kube-scheduler-arg:
            type: list
            description:
              - Extra arguments of the scheduler.
              - 'Type: argument. Scope: server.'
            elements: str
          disable-scheduler:
            type: bool
            description:
              - Runs no scheduler on this server.
              - 'Type: boolean. Scope: server.'
            default: false
          disable-controller-manager:
            type: bool
            description:
              - Runs no controller manager on this server. One server must run it.
              - 'Type: boolean. Scope: server.'
            default: false
          kube-cloud-controller-manager-arg:
            type: list
            description:
              - Extra arguments of C(slipway_cloud_controller).
              - 'Type: argument. Scope: server.'
              - Also written C(kube-cloud-controller-arg).
            elements: str
          disable-cloud-controller:
            type: bool
            description:
              - Runs no cloud controller, even if C(slipway_cloud_controller) names one. None is built
                in.
              - 'Type: boolean. Scope: server.'
            default: false
          datastore-endpoint:
            type: list
            description:
              - Addresses of an external etcd (docs/guides/external-etcd.md), used instead of one
                on the servers.
              - 'Type: URL. Scope: server.'
            elements: str
          datastore-cafile:
            type: str
            description:
              - 'File on the host with that etcd''s CA. Unset: the host''s trust store.'
              - 'Type: path. Scope: server.'
          datastore-certfile:
            type: str
            description:
              - File on the host with a client certificate for that etcd.
              - 'Type: path. Scope: server.'
          datastore-keyfile:
            type: str
            description:
              - File on the host with that certificate's key.
              - 'Type: path. Scope: server.'
          etcd-arg:
            type: list
            description:
              - Extra settings of etcd.
              - 'Type: argument. Scope: server.'
            elements: str
          etcd-expose-metrics:
            type: bool
            description:
              - Serves etcd's metrics on the node's address, not only on loopback.
              - 'Type: boolean. Scope: server.'
            default: false
          etcd-disable-snapshots:
            type: bool
            description:
              - Takes no scheduled snapshots.
              - 'Type: boolean. Scope: server.'
            default: false
          etcd-snapshot-name:
            type: str
            description:
              - Start of the snapshots' file names.
              - 'Type: name. Scope: server.'
            default: etcd-snapshot
          etcd-snapshot-schedule-cron:
            type: str
            description:
              - When snapshots are taken.
              - 'Type: cron schedule. Scope: server.'
            default: 0 */12 * * *
          etcd-snapshot-retention:
            type: int
            description:
              - How many snapshots each server keeps. 0 keeps all.
              - 'Type: number. Scope: server.'
            default: 5
          etcd-snapshot-dir:
            type: str
            description:
              - 'Directory for snapshots. Unset: under C(data-dir).'
              - 'Type: path. Scope: server.'
          etcd-snapshot-compress:
            type: bool
            description:
              - Compresses snapshots.
              - 'Type: boolean. Scope: server.'
            default: false
          etcd-s3:
            type: bool
            description:
              - Also sends snapshots to a bucket, encrypted under C(slipway_backup_passphrase).
              - 'Type: boolean. Scope: server.'
            default: false
          etcd-s3-endpoint:
            type: str
            description:
              - Host, or host and port, of the S3 service.
              - 'Type: host and port. Scope: server.'
            default: s3.amazonaws.com
          etcd-s3-endpoint-ca:
            type: str
            description:
              - 'That service''s CA: a file on the host, or the PEM text in base64.'
              - 'Type: path or base64. Scope: server.'
          etcd-s3-skip-ssl-verify:
            type: bool
            description:
              - Accepts any certificate from that service.
              - 'Type: boolean. Scope: server.'
            default: false
          etcd-s3-insecure:
            type: bool
            description:
              - Reaches that service by plain HTTP.
              - 'Type: boolean. Scope: server.'
            default: false
          etcd-s3-proxy:
            type: str
            description:
              - 'Proxy for that service. Unset: the one in C(slipway_env).'
              - 'Type: URL. Scope: server.'
          etcd-s3-region:
            type: str
            description:
              - Region of the bucket.
              - 'Type: name. Scope: server.'
            default: us-east-1
          etcd-s3-bucket:
            type: str
            description:
              - The bucket, which must exist.
              - 'Type: name. Scope: server.'
          etcd-s3-bucket-lookup-type:
            type: str
            description:
              - Whether the bucket is named in the host name or the path. C(auto) is C(dns) for Amazon
                only.
              - 'Type: auto, dns, path. Scope: server.'
            default: auto
          etcd-s3-folder:
            type: str
            description:
              - Folder in the bucket. Give each cluster its own.
              - 'Type: path. Scope: server.'
          etcd-s3-retention:
            type: int
            description:
              - 'How many snapshots each server keeps in the bucket. 0 keeps all. Unset: C(etcd-snapshot-retention).'
              - 'Type: number. Scope: server.'
            default: 5
          etcd-s3-timeout:
            type: str
            description:
              - How long one transfer may take.
              - 'Type: duration. Scope: server.'
            default: 5m
          etcd-s3-access-key:
            type: str
            description:
              - 'Access key. Unset: the C(AWS_*) names in C(slipway_env), or the machine''s own role.'
              - 'Type: text. Scope: server.'
          etcd-s3-secret-key:
            type: str
            description:
              - The secret that belongs to the access key.
              - 'Type: text. Scope: server.'
          etcd-s3-session-token:
            type: str
            description:
              - The session token of a temporary access key.
              - 'Type: text. Scope: server.'
          disable:
            type: list
            description:
              - Packaged components (docs/concepts/packaged.md) to leave out. C(ccm) is never installed.
              - 'Type: coredns, traefik, servicelb, local-storage, metrics-server, network-policy,
                runtimes, ccm. Scope: cluster.'
            elements: str
          default-local-storage-path:
            type: str
            description:
              - 'Where each node keeps new volumes (docs/guides/storage.md). Unset: C(storage) in
                the servers'' C(data-dir).'
              - 'Type: path. Scope: cluster.'
          system-default-registry:
            type: str
            description:
              - Registry of the images that Slipway itself runs.
              - 'Type: registry. Scope: cluster.'
          disable-network-policy:
            type: bool
            description:
              - 'On any server: no node enforces NetworkPolicy (docs/guides/network-policy.md).'
              - 'Type: boolean. Scope: server.'
            default: false
          disable-kube-proxy:
            type: bool
            description:
              - Runs kube-proxy on no node.
              - 'Type: boolean. Scope: cluster.'
            default: false
          secrets-encryption-provider:
            type: str
            description:
              - Cipher for Secrets at rest. Fixed once the cluster exists.
              - 'Type: aescbc, secretbox. Scope: cluster.'
            default: aescbc
      slipway_server_config:
        type: raw
        description:
          - Options of servers.
      slipway_agent_config:
        type: raw
        description:
          - Options of agents.
      slipway_host_config:
        type: raw
        description:
          - Options of one host.
      slipway_version:
        type: str
        description:
          - 'Kubernetes version: C(1.34.3), C(v1.34.3) or C(v1.34.3+k3s1). Unset: the cluster''s own,
            or the default (docs/reference/versions.md).'
      slipway_versions:
        type: raw
        description:
          - Versions of C(etcd), C(containerd), C(runc), C(cni) and C(helm).
      slipway_api_endpoint:
        type: str
        description:
          - 'Host, or host and port, in exported kubeconfigs. It is added to the certificate. Unset:
            C(slipway_api_vip), or a live server.'
      slipway_api_vip:
        type: raw
        description:
          - A floating address (docs/guides/floating-address.md) for the API, or a mapping with C(address),
            C(interface) and C(router_id).
      slipway_users:
        type: raw
        description:
          - 'The people with access (docs/guides/users.md), each with C(name), C(role), C(namespaces)
            and C(lifetime). Unset: those that the cluster has.'
      slipway_user:
        type: str
        description:
          - 'Whose file the playbook kubeconfig writes. Unset: the administrator''s.'
      slipway_ca:
        type: raw
        description:
          - 'Your own CA (docs/guides/rotation.md#your-own-ca): C(certificate) with its chain, and
            C(key), as PEM text.'
      slipway_rotate:
        type: str
        description:
          - 'What the playbook rotate (docs/guides/rotation.md) replaces: C(admins), C(secrets), C(service-accounts)
            or C(ca).'
      slipway_rotate_force:
        type: bool
        description:
          - Drops the old key although something depends on it.
        default: false
      slipway_registries:
        type: raw
        description:
          - k3s's C(registries.yaml), as a mapping or text. It replaces the host's file.
      slipway_env:
        type: raw
        description:
          - Environment of the services, packages and downloads, such as proxies.
      slipway_addons:
        type: raw
        description:
          - Manifests and Helm charts to keep in the cluster, as a list. See docs/guides/addons.md.
      slipway_addon_runner:
        type: str
        description:
          - 'What applies manifests: C(direct), a server, or C(job), a Job in the cluster.'
        default: direct
      slipway_executor:
        type: str
        description:
          - 'How servers run the control plane: C(systemd) or C(static_pod). See docs/guides/executors.md.'
        default: systemd
      slipway_patches:
        type: str
        description:
          - A directory on the controller with patches for static pods, the kubelet and CoreDNS, named
            as for kubeadm. See docs/guides/patches.md.
      slipway_dns:
        type: raw
        description:
          - 'The DNS addon: its provider and settings. See docs/guides/dns.md.'
      slipway_packaged:
        type: raw
        description:
          - 'The packaged components (docs/concepts/packaged.md) to run, from C(servicelb), C(local-storage),
            C(traefik), C(metrics-server) and C(network-policy). Unset: all for a new cluster, else
            what the cluster has.'
      slipway_traefik:
        type: raw
        description:
          - Traefik's C(args), C(replicas) and C(image). See docs/guides/ingress.md.
      slipway_cloud_controller:
        type: raw
        description:
          - 'A cloud controller (docs/guides/cloud-controller.md) for the servers to run: C(provider),
            and C(path) or C(url) with C(sha256).'
      slipway_runtimes:
        type: raw
        description:
          - 'More runtimes: a mapping from a RuntimeClass''s name to C(path), C(type) and C(options).
            See docs/guides/runtimes.md.'
      slipway_containerd_config:
        type: raw
        description:
          - A mapping or TOML text, merged over containerd's configuration.
      slipway_mirror:
        type: str
        description:
          - Base URL of the release files, instead of the official sites.
      slipway_airgap_dir:
        type: str
        description:
          - A directory on the controller that the playbook bundle fills. Hosts then download only
            packages. See docs/guides/air-gap.md.
      slipway_architectures:
        type: raw
        description:
          - 'What the bundle is for: C(amd64), C(arm64) or both.'
      slipway_bundle_images:
        type: raw
        description:
          - More images for the bundle, as a list.
      slipway_ca_certificates:
        type: raw
        description:
          - Your site's CAs, as PEM text or a list of texts. Hosts add them to their trust store.
      slipway_checksums:
        type: raw
        description:
          - 'SHA-256 sums of release files, used instead of the published ones: a mapping by file,
            or sha256sum''s lines.'
      slipway_kubeconfig:
        type: str
        description:
          - 'Where the controller gets an admin kubeconfig, or C(none). Unset: C(~/.kube/slipway-<cluster>.yaml).'
      slipway_certificate_lifetime:
        type: str
        description:
          - How long the certificates of servers and kubelets last, from C(2m) to C(3650d). They renew
            themselves.
        default: 365d
      slipway_hardened:
        type: bool
        description:
          - Adds an audit log, restricted Pod Security and C(protect-kernel-defaults). See docs/concepts/security.md.
        default: false
      slipway_manage_firewall:
        type: bool
        description:
          - 'Opens the cluster''s ports in an active ufw or firewalld. Unset: true, but in a cluster
            that 0.2.0 built only if C(slipway_firewall_ports) is set.'
        default: false
      slipway_firewall_ports:
        type: raw
        description:
          - More ports to open, as C(80/tcp) or C(30000-32767/udp).
      slipway_cluster_name:
        type: str
        description:
          - The cluster's name.
        default: default
      slipway_confirm:
        type: str
        description:
          - The cluster's name again, which destructive playbooks ask for.
      slipway_remove:
        type: raw
        description:
          - Hosts to remove, as a list or with commas between them.
      slipway_snapshot:
        type: str
        description:
          - 'What the playbook restore restores: a name, a path on a server or the controller, an
            C(s3://) address, or C(survivor). See docs/guides/backup.md.'
      slipway_snapshot_fetch:
        type: str
        description:
          - A directory on the controller, where the playbook snapshot puts an encrypted copy.
      slipway_backup_passphrase:
        type: str
        description:
          - Encrypts every snapshot that leaves a server.
      slipway_join_phase:
        type: str
        description:
          - 'One phase of joining a server: C(all), C(etcd), C(mark-control-plane) or C(update-status).'
      slipway_serial:
        type: str
        description:
          - Agents restarted at a time, as a number or a percentage.
        default: 20%
      slipway_allow_reboot:
        type: bool
        description:
          - Lets site.yml turn on a new Raspberry Pi's memory cgroup, which takes a reboot.
        default: false
      slipway_drain_timeout:
        type: int
        description:
          - Seconds that draining a node may take.
        default: 300
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
      slipway_reboot_tasks:
        type: str
        description:
          - A tasks file on the controller, which the playbook reboot runs on each host while it is
            drained.
      slipway_reboot_if_needed:
        type: bool
        description:
          - Reboots only the hosts that ask for it.
        default: false
      slipway_status_strict:
        type: bool
        description:
          - The playbook status fails when anything needs attention.
        default: false
      slipway_support_dir:
        type: str
        description:
          - Where the playbook support writes its archive, on the controller.
        default: .
      slipway_expose_metrics:
        type: bool
        description:
          - Slipway's own metrics (docs/guides/monitoring.md) listen on the node's address, and not
            on loopback.
        default: false
      slipway_verify_outside:
        type: bool
        description:
          - Verification also calls the API from the controller.
        default: false
      slipway_verify_image:
        type: str
        description:
          - Image of the pods that verification runs.
        default: docker.io/library/busybox:latest
