groups:
  - name: slipway
    rules:
      - alert: ComponentDown
        expr: up == 0
        for: 5m
        annotations:
          summary: "{{ $labels.job }} on {{ $labels.instance }} does not answer. Run the playbook status."
      - alert: SnapshotFailed
        expr: slipway_snapshot_failed == 1
        annotations:
          summary: "The last scheduled snapshot on {{ $labels.instance }} failed. The playbook status says why."
      - alert: SnapshotLate
        expr: time() - slipway_snapshot_last_success_timestamp_seconds > 13 * 3600
        for: 13h
        annotations:
          summary: "{{ $labels.instance }} has missed a snapshot. This rule expects one every 12 hours."
      - alert: CertificateNotRenewed
        expr: slipway_certificate_expiry_timestamp_seconds{name!~".*ca"} - time() < 14 * 86400
        for: 1h
        annotations:
          summary: "The certificate {{ $labels.name }} on {{ $labels.instance }} ends within 14 days. Run site.yml."
      - alert: CaExpiring
        expr: slipway_certificate_expiry_timestamp_seconds{name=~".*ca"} - time() < 180 * 86400
        annotations:
          summary: "The CA {{ $labels.name }} ends within 180 days. Run the playbook rotate."
      - alert: NetworkPolicyStale
        expr: slipway_network_policy_stale == 1
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} may have old NetworkPolicy rules. See the log of slipway-sync."
      - alert: NodeNetworkProblem
        expr: slipway_sync_problem == 1
        for: 10m
        annotations:
          summary: "slipway-sync on {{ $labels.instance }} has a problem. Run the playbook status."
      - alert: EtcdWithoutLeader
        expr: etcd_server_has_leader == 0
        for: 1m
        annotations:
          summary: "etcd on {{ $labels.instance }} has no leader."
      - alert: EtcdNearlyFull
        expr: etcd_mvcc_db_total_size_in_bytes / etcd_server_quota_backend_bytes > 0.8
        for: 10m
        annotations:
          summary: "etcd on {{ $labels.instance }} has filled four fifths of its quota."
