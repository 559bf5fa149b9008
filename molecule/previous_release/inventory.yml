# Both releases read this, so it can use only what 0.2.0 knows.
all:
  vars:
    slipway_backup_passphrase: a passphrase of the old release
    slipway_addons:
      - name: cafe
        chart: cafe
        repo: http://192.0.2.1:8080/files/cafe
        version: 1.0.0
        namespace: cafe
        values: {greeting: good-morning}
      - name: notes
        content:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: from a manifest}}
