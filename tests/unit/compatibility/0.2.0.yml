# What 0.2.0 made public, as surface.py read it there. Later releases only add to it, so this file does not change.
# yamllint disable rule:indentation
groups: [server, agent]
playbooks: [site.yml, playbooks/bundle.yml, playbooks/reboot.yml, playbooks/remove_node.yml, playbooks/reset.yml,
    playbooks/restore.yml, playbooks/rotate_certs.yml, playbooks/site.yml, playbooks/snapshot.yml, playbooks/status.yml,
    playbooks/upgrade.yml, playbooks/verify.yml]
tags: [addons, always, kubeconfig]
published: [slipway_result, slipway_status, slipway_saved_snapshot]
variables:
  slipway_config: {type: raw}
  slipway_server_config: {type: raw}
  slipway_agent_config: {type: raw}
  slipway_host_config: {type: raw}
  slipway_version: {type: str}
  slipway_versions: {type: raw}
  slipway_api_endpoint: {type: str}
  slipway_registries: {type: raw}
  slipway_env: {type: raw}
  slipway_addons: {type: raw}
  slipway_addon_runner: {type: str, default: direct}
  slipway_executor: {type: str, default: systemd}
  slipway_patches: {type: str}
  slipway_dns: {type: raw}
  slipway_cloud_controller: {type: raw}
  slipway_mirror: {type: str}
  slipway_airgap_dir: {type: str}
  slipway_architectures: {type: raw, default: [amd64]}
  slipway_bundle_images: {type: raw}
  slipway_ca_certificates: {type: raw}
  slipway_checksums: {type: raw}
  slipway_kubeconfig: {type: str}
  slipway_certificate_lifetime: {type: str, default: 365d}
  slipway_hardened: {type: bool, default: false}
  slipway_manage_firewall: {type: bool, default: false}
  slipway_firewall_ports: {type: raw}
  slipway_cluster_name: {type: str, default: default}
  slipway_confirm: {type: str}
  slipway_remove: {type: raw}
  slipway_snapshot: {type: str}
  slipway_snapshot_fetch: {type: str}
  slipway_backup_passphrase: {type: str}
  slipway_join_phase: {type: str}
  slipway_serial: {type: str, default: 20%}
  slipway_allow_reboot: {type: bool, default: false}
  slipway_drain_timeout: {type: int, default: 300}
  slipway_wait_timeout: {type: int, default: 180}
  slipway_verify_outside: {type: bool, default: false}
  slipway_verify_image: {type: str, default: 'docker.io/library/busybox:latest'}
  k3s_version: {}
  api_endpoint: {}
  registries_config_yaml: {}
  airgap_dir: {}
  kubeconfig: {}
  manage_firewall: {}
  api_port: {}
  token: {}
  server_config_yaml: {}
  agent_config_yaml: {}
  extra_server_args: {}
  extra_agent_args: {}
  extra_service_envs: {}
  extra_manifests: {}
  k3s_server_location: {}
  cluster_context: {}
  user_kubectl: {}
  use_external_database: {}
  server_group: {}
  agent_group: {}
  extra_install_envs: {}
  systemd_dir: {}
  K3S_CONFIG_FILE: {}
  K3S_DEBUG: {}
  K3S_TOKEN: {}
  K3S_TOKEN_FILE: {}
  K3S_URL: {}
  K3S_DATA_DIR: {}
  K3S_NODE_NAME: {}
  K3S_RESOLV_CONF: {}
  K3S_LB_SERVER_PORT: {}
  K3S_SELINUX: {}
  K3S_CLUSTER_SECRET: {}
  K3S_KUBECONFIG_OUTPUT: {}
  K3S_KUBECONFIG_MODE: {}
  K3S_KUBECONFIG_GROUP: {}
  K3S_AGENT_TOKEN: {}
  K3S_AGENT_TOKEN_FILE: {}
  K3S_DATASTORE_ENDPOINT: {}
  K3S_DATASTORE_CAFILE: {}
  K3S_DATASTORE_CERTFILE: {}
  K3S_DATASTORE_KEYFILE: {}
  K3S_SYSTEM_DEFAULT_REGISTRY: {}
  K3S_CLUSTER_INIT: {}
  K3S_VPN_AUTH: {}
  K3S_VPN_AUTH_FILE: {}
  K3S_CLUSTER_RESET: {}
options:
  config: {type: path, scope: node, default: /etc/rancher/k3s/config.yaml, aliases: [c], environment: K3S_CONFIG_FILE}
  debug: {type: bool, scope: node, default: false, environment: K3S_DEBUG}
  v: {type: count, scope: node, default: 0}
  vmodule: {type: vmodule, scope: node}
  log: {type: path, scope: node, aliases: [l]}
  alsologtostderr: {type: bool, scope: node, default: false}
  token: {type: token, scope: node, aliases: [t], environment: K3S_TOKEN}
  token-file: {type: path, scope: node, environment: K3S_TOKEN_FILE}
  server: {type: url, scope: node, aliases: [s], environment: K3S_URL}
  data-dir: {type: data-dir, scope: node, default: /var/lib/slipway, aliases: [d], environment: K3S_DATA_DIR}
  node-name: {type: node-name, scope: node, environment: K3S_NODE_NAME}
  with-node-id: {type: bool, scope: node, default: false}
  node-label: {type: 'label[]', scope: node}
  node-taint: {type: 'taint[]', scope: node}
  node-ip: {type: 'address[]', scope: node, aliases: [i]}
  node-external-ip: {type: 'address[]', scope: node}
  node-internal-dns: {type: 'dns-name[]', scope: node}
  node-external-dns: {type: 'dns-name[]', scope: node}
  bind-address: {type: listen-address, scope: node, default: 0.0.0.0}
  resolv-conf: {type: path, scope: node, environment: K3S_RESOLV_CONF}
  lb-server-port: {type: port, scope: node, default: 6444, environment: K3S_LB_SERVER_PORT}
  disable-apiserver-lb: {type: bool, scope: agent, default: false}
  image-credential-provider-bin-dir: {type: path, scope: node, default: /var/lib/rancher/credentialprovider/bin}
  image-credential-provider-config: {type: path, scope: node, default: /var/lib/rancher/credentialprovider/config.yaml}
  container-runtime-endpoint: {type: socket, scope: node}
  image-service-endpoint: {type: socket, scope: node}
  docker: {type: bool, scope: node, default: false}
  snapshotter: {type: word, scope: node, default: overlayfs}
  pause-image: {type: image, scope: node}
  private-registry: {type: path, scope: node, default: /etc/rancher/k3s/registries.yaml}
  disable-default-registry-endpoint: {type: bool, scope: node, default: false}
  airgap-extra-registry: {type: 'registry[]', scope: node}
  nonroot-devices: {type: bool, scope: node, default: false}
  flannel-iface: {type: interface, scope: node}
  flannel-conf: {type: path, scope: node}
  flannel-cni-conf: {type: path, scope: node}
  no-flannel: {type: bool, scope: node, default: false}
  kubelet-arg: {type: 'argument[]', scope: node}
  kube-proxy-arg: {type: 'argument[]', scope: node}
  selinux: {type: bool, scope: node, default: false, environment: K3S_SELINUX}
  disable-selinux: {type: bool, scope: node, default: false}
  cluster-secret: {type: token, scope: node, environment: K3S_CLUSTER_SECRET}
  protect-kernel-defaults: {type: bool, scope: node, default: false}
  enable-pprof: {type: bool, scope: node, default: false}
  https-listen-port: {type: port, scope: cluster, default: 6443}
  advertise-address: {type: address, scope: server}
  tls-san: {type: 'host[]', scope: server}
  cluster-cidr: {type: 'range[]', scope: cluster, default: [10.42.0.0/16]}
  service-cidr: {type: 'range[]', scope: cluster, default: [10.43.0.0/16]}
  cluster-dns: {type: 'address[]', scope: cluster}
  cluster-domain: {type: dns-name, scope: cluster, default: cluster.local}
  service-node-port-range: {type: port-range, scope: cluster, default: 30000-32767}
  flannel-backend: {type: choice, scope: cluster, default: vxlan, choices: [vxlan, host-gw, none]}
  flannel-ipv6-masq: {type: bool, scope: cluster, default: false}
  flannel-external-ip: {type: bool, scope: cluster, default: false}
  write-kubeconfig: {type: path, scope: server, default: /etc/slipway/admin.kubeconfig, aliases: [o], environment:
      K3S_KUBECONFIG_OUTPUT}
  write-kubeconfig-mode: {type: mode, scope: server, default: 384, environment: K3S_KUBECONFIG_MODE}
  write-kubeconfig-group: {type: group, scope: server, environment: K3S_KUBECONFIG_GROUP}
  agent-token: {type: token, scope: cluster, environment: K3S_AGENT_TOKEN}
  agent-token-file: {type: path, scope: server, environment: K3S_AGENT_TOKEN_FILE}
  kube-apiserver-arg: {type: 'argument[]', scope: server}
  kube-controller-manager-arg: {type: 'argument[]', scope: server, aliases: [kube-controller-arg]}
  kube-scheduler-arg: {type: 'argument[]', scope: server}
  disable-scheduler: {type: bool, scope: server, default: false}
  disable-controller-manager: {type: bool, scope: server, default: false}
  kube-cloud-controller-manager-arg: {type: 'argument[]', scope: server, aliases: [kube-cloud-controller-arg]}
  disable-cloud-controller: {type: bool, scope: server, default: false}
  datastore-endpoint: {type: 'etcd-url[]', scope: server, environment: K3S_DATASTORE_ENDPOINT}
  datastore-cafile: {type: path, scope: server, environment: K3S_DATASTORE_CAFILE}
  datastore-certfile: {type: path, scope: server, environment: K3S_DATASTORE_CERTFILE}
  datastore-keyfile: {type: path, scope: server, environment: K3S_DATASTORE_KEYFILE}
  etcd-arg: {type: 'argument[]', scope: server}
  etcd-expose-metrics: {type: bool, scope: server, default: false}
  etcd-disable-snapshots: {type: bool, scope: server, default: false}
  etcd-snapshot-name: {type: word, scope: server, default: etcd-snapshot}
  etcd-snapshot-schedule-cron: {type: cron, scope: server, default: 0 */12 * * *}
  etcd-snapshot-retention: {type: count, scope: server, default: 5}
  etcd-snapshot-dir: {type: lasting-path, scope: server}
  etcd-snapshot-compress: {type: bool, scope: server, default: false}
  etcd-s3: {type: bool, scope: server, default: false}
  etcd-s3-endpoint: {type: endpoint, scope: server, default: s3.amazonaws.com}
  etcd-s3-endpoint-ca: {type: path, scope: server}
  etcd-s3-skip-ssl-verify: {type: bool, scope: server, default: false}
  etcd-s3-insecure: {type: bool, scope: server, default: false}
  etcd-s3-proxy: {type: proxy, scope: server}
  etcd-s3-region: {type: word, scope: server, default: us-east-1}
  etcd-s3-bucket: {type: word, scope: server}
  etcd-s3-bucket-lookup-type: {type: choice, scope: server, default: auto, choices: [auto, dns, path]}
  etcd-s3-folder: {type: folder, scope: server}
  etcd-s3-retention: {type: count, scope: server, default: 5}
  etcd-s3-timeout: {type: duration, scope: server, default: 5m}
  etcd-s3-access-key: {type: text, scope: server}
  etcd-s3-secret-key: {type: text, scope: server}
  etcd-s3-session-token: {type: text, scope: server}
  disable: {type: 'choice[]', scope: cluster, choices: [coredns, traefik, servicelb, local-storage, metrics-server,
      runtimes, ccm]}
  system-default-registry: {type: registry, scope: cluster, environment: K3S_SYSTEM_DEFAULT_REGISTRY}
  disable-kube-proxy: {type: bool, scope: cluster, default: false}
  secrets-encryption-provider: {type: choice, scope: cluster, default: aescbc, choices: [aescbc, secretbox]}
options without effect: {cluster-init: [true, false], secrets-encryption: [true], tls-san-security: [true],
    disable-network-policy: [true], disable-helm-controller: [true], egress-selector-mode: [disabled], default-runtime:
    [runc], advertise-port: []}
roles:
  addons:
    tasks: [main]
    entry points: {variables: [slipway_addons, slipway_addon_runner, slipway_dns, slipway_kubeconfig,
        slipway_api_endpoint]}
  agent:
    tasks: [main, own_node]
    entry points: {variables: [slipway_agent_config, slipway_wait_timeout]}
  host:
    tasks: [main]
    entry points: {variables: [slipway_version, slipway_versions, slipway_mirror, slipway_airgap_dir, slipway_checksums,
        slipway_registries, slipway_env, slipway_ca_certificates, slipway_manage_firewall, slipway_allow_reboot]}
  preflight:
    tasks: [main, verdict]
    entry points: {variables: [slipway_config, slipway_server_config, slipway_agent_config, slipway_host_config,
        slipway_version, slipway_versions, slipway_api_endpoint, slipway_registries, slipway_env, slipway_addons,
        slipway_addon_runner, slipway_executor, slipway_patches, slipway_dns, slipway_cloud_controller, slipway_mirror,
        slipway_airgap_dir, slipway_architectures, slipway_bundle_images, slipway_ca_certificates, slipway_checksums,
        slipway_kubeconfig, slipway_certificate_lifetime, slipway_hardened, slipway_manage_firewall,
        slipway_firewall_ports, slipway_cluster_name, slipway_confirm, slipway_remove, slipway_snapshot,
        slipway_snapshot_fetch, slipway_backup_passphrase, slipway_join_phase, slipway_serial, slipway_allow_reboot,
        slipway_drain_timeout, slipway_wait_timeout, slipway_verify_outside, slipway_verify_image]}
  reboot:
    tasks: [main, release]
    entry points: {variables: [slipway_confirm, slipway_serial, slipway_drain_timeout, slipway_wait_timeout]}
  remove_node:
    tasks: [forget, leave, main, stop]
    entry points: {variables: [slipway_confirm, slipway_remove, slipway_drain_timeout, slipway_wait_timeout]}
  reset:
    tasks: [main]
    entry points: {variables: [slipway_confirm]}
  restore:
    tasks: [agents, check, install, main]
    entry points: {variables: [slipway_confirm, slipway_snapshot, slipway_backup_passphrase]}
  roll:
    tasks: [after_upgrade, before_upgrade, main, upgrade_node]
    entry points: {variables: [slipway_serial, slipway_drain_timeout, slipway_wait_timeout]}
  rotate_certs:
    tasks: [agents, main]
    entry points: {variables: [slipway_certificate_lifetime, slipway_serial]}
  server:
    tasks: [admit, join, main]
    entry points: {variables: [slipway_server_config, slipway_cluster_name, slipway_certificate_lifetime,
        slipway_join_phase, slipway_wait_timeout]}
  snapshot:
    tasks: [main]
    entry points: {variables: [slipway_snapshot_fetch, slipway_backup_passphrase]}
  status:
    tasks: [main]
    entry points: {variables: [slipway_api_endpoint]}
  verify:
    tasks: [main]
    entry points: {variables: [slipway_verify_image, slipway_verify_outside, slipway_wait_timeout]}
modules:
  addon:
    options:
      name: {type: str, required: true}
      state: {type: str, default: present, choices: [present, absent]}
      content: {type: raw}
      src: {type: path}
      template: {type: path}
      url: {type: str}
      checksum: {type: str}
      patches:
        type: list
        elements: dict
        options:
          kind: {type: str, required: true}
          name: {type: str, required: true}
          namespace: {type: str}
          merge: {type: raw, required: true}
      chart: {type: str}
      repo: {type: str}
      version: {type: str}
      release: {type: str}
      values: {type: raw}
      username: {type: str}
      password: {type: str}
      ca: {type: str}
      insecure: {type: bool, default: false}
      plain_http: {type: bool, default: false}
      namespace: {type: str}
      prune: {type: str, default: safe, choices: [safe, all]}
      wait: {type: bool, default: true}
      timeout: {type: str}
    results:
      changes: {type: list, elements: str}
  cluster_info:
    options:
      kubeconfig: {type: path}
      context: {type: str}
    results:
      version: {type: str}
      endpoint: {type: str}
      nodes:
        type: list
        elements: dict
        contains:
          name: {type: str}
          role: {type: str}
          ready: {type: bool}
          version: {type: str}
          address: {type: str}
  component_args:
    options:
      defaults: {type: dict}
      extra: {type: raw}
      feature_gates: {type: dict}
    results:
      argv: {type: list, elements: str}
      arg_string: {type: str}
  credential_provider_info:
    options:
      bin_dir: {type: path, default: /var/lib/rancher/credentialprovider/bin}
      config: {type: path, default: /var/lib/rancher/credentialprovider/config.yaml}
      kubernetes_version: {type: str}
      feature_gates: {type: dict}
    results:
      available: {type: bool}
      reason: {type: str}
      providers:
        type: list
        elements: dict
        contains:
          name: {type: str}
          api_version: {type: str}
          match_images: {type: list, elements: str}
          default_cache_duration: {type: str}
      kubelet_args: {type: list, elements: str}
  etcd_config:
    options:
      data_dir: {type: path, required: true}
      name: {type: str}
      initial_advertise_peer_urls: {type: list, elements: str}
      initial_cluster: {type: list, elements: str}
      initial_cluster_state: {type: str, choices: [new, existing, '']}
      initial_cluster_token: {type: str}
      listen_client_urls: {type: list, elements: str}
      listen_metrics_urls: {type: list, elements: str}
      listen_peer_urls: {type: list, elements: str}
      advertise_client_urls: {type: list, elements: str}
      snapshot_count: {type: int}
      force_new_cluster: {type: bool, default: false}
      heartbeat_interval: {type: int, default: 500}
      election_timeout: {type: int, default: 5000}
      logger: {type: str, default: zap}
      log_outputs: {type: list, elements: str, default: [stderr]}
      client_transport_security:
        type: dict
        options:
          cert_file: {type: path}
          key_file: {type: path}
          client_cert_auth: {type: bool, default: false}
          trusted_ca_file: {type: path}
      peer_transport_security:
        type: dict
        options:
          cert_file: {type: path}
          key_file: {type: path}
          client_cert_auth: {type: bool, default: false}
          trusted_ca_file: {type: path}
      extra: {type: dict}
    results:
      path: {type: str}
  etcd_info:
    options:
      data_dir: {type: path}
    results:
      kind: {type: str}
      name: {type: str}
      peer_url: {type: str}
      state: {type: str}
      initial_cluster: {type: str}
      member_id: {type: str}
      has_data: {type: bool}
      endpoints: {type: list, elements: str}
      live: {type: bool}
      members:
        type: list
        elements: dict
        contains:
          id: {type: str}
          name: {type: str}
          peer_url: {type: str}
          client_url: {type: str}
          learner: {type: bool}
  selinux_flags:
    options:
      selinux: {type: bool}
      disable_selinux: {type: bool}
    results:
      enabled: {type: bool}
      host_mode: {type: str}
