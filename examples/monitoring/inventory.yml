# Lets a Prometheus outside the cluster scrape every component. Add it to your own inventory.
# See docs/guides/monitoring.md.
all:
  vars:
    slipway_expose_metrics: true
    slipway_config:
      kube-proxy-arg: [metrics-bind-address=0.0.0.0:10249]
    slipway_server_config:
      etcd-expose-metrics: true
      kube-controller-manager-arg: [bind-address=0.0.0.0]
      kube-scheduler-arg: [bind-address=0.0.0.0]
    slipway_firewall_ports: [10249, 10250, 10257, 10259, 10270]
    slipway_addons:
      - name: monitoring
        src: identity.yaml
