# Put your servers' and nodes' own addresses in the first two lists. See docs/guides/monitoring.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: kube-apiserver
    scheme: https
    tls_config:
      ca_file: ca.crt
    authorization:
      credentials_file: token
    static_configs:
      - targets: &servers [192.0.2.11, 192.0.2.12, 192.0.2.13]
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:6443

  - job_name: kubelet
    scheme: https
    tls_config:
      ca_file: kubelet-ca.crt
    authorization:
      credentials_file: token
    static_configs:
      - targets: &nodes [192.0.2.11, 192.0.2.12, 192.0.2.13, 192.0.2.21, 192.0.2.22]
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:10250

  - job_name: cadvisor
    metrics_path: /metrics/cadvisor
    scheme: https
    tls_config:
      ca_file: kubelet-ca.crt
    authorization:
      credentials_file: token
    static_configs:
      - targets: *nodes
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:10250

  - job_name: kube-controller-manager
    scheme: https
    tls_config:
      ca_file: ca.crt
    authorization:
      credentials_file: token
    static_configs:
      - targets: *servers
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:10257

  - job_name: kube-scheduler
    scheme: https
    tls_config:
      ca_file: ca.crt
    authorization:
      credentials_file: token
    static_configs:
      - targets: *servers
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:10259

  # These three offer no TLS, and get no token.
  - job_name: etcd
    static_configs:
      - targets: *servers
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:2381

  - job_name: kube-proxy
    static_configs:
      - targets: *nodes
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:10249

  - job_name: slipway
    static_configs:
      - targets: *nodes
    relabel_configs:
      - source_labels: [__address__]
        target_label: instance
      - source_labels: [__address__]
        target_label: __address__
        replacement: $1:10270
