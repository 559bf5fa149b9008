all:
  vars:
    slipway_backup_passphrase: canary passphrase with a ü
    slipway_server_config:
      etcd-snapshot-dir: /srv/snapshots
      etcd-snapshot-schedule-cron: 0 0 29 2 *
      etcd-snapshot-retention: 2
      etcd-snapshot-compress: true
      etcd-s3: true
      etcd-s3-endpoint: 192.0.2.1:8333
      etcd-s3-insecure: true
      etcd-s3-bucket: backups
      etcd-s3-folder: restore scenario
      etcd-s3-retention: 1
      etcd-s3-access-key: labuser
      etcd-s3-secret-key: lab-password-7391
