all:
  vars:
    manage_firewall: true
    slipway_config:
      data-dir: /srv/node state
      airgap-extra-registry: extra.example
    slipway_server_config: |
      https-listen-port: 7443
      bind-address: 192.0.2.11
      lb-server-port: 7444
      cluster-cidr: 10.60.0.0/16
      service-cidr: 10.61.0.0/20
      cluster-domain: site.example
      flannel-conf: /etc/flannel.json
      secrets-encryption-provider: secretbox
      write-kubeconfig: /etc/rancher/k3s/k3s.yaml
      write-kubeconfig-mode: 0640
      write-kubeconfig-group: deploy
      node-external-dns: s1.site.example
      etcd-expose-metrics: yes
      etcd-disable-snapshots: yes
