# Each secret begins with `canary`, to be looked for in the support archive.
all:
  vars:
    slipway_packaged: [servicelb, network-policy]
    slipway_backup_passphrase: canary-passphrase-5d1c
    slipway_env:
      HTTPS_PROXY: http://someone:canary-proxy-8e2f@192.0.2.1:3128
    slipway_registries:
      mirrors:
        "*":
          endpoint: [http://192.0.2.1:5000]
      configs:
        registry.example:
          auth: {username: someone, password: canary-registry-71ab}
    slipway_host_config:
      token: canary-token-90c4e7d15b3a
  hosts:
    s1:
      slipway_host_config:
        token: canary-token-90c4e7d15b3a
        etcd-s3: true
        etcd-s3-endpoint: 192.0.2.1:8333
        etcd-s3-bucket: backups
        etcd-s3-access-key: canary-access-3f60
        etcd-s3-secret-key: canary-secret-b7d9
