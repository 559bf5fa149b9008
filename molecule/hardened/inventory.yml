all:
  vars:
    slipway_hardened: true
    slipway_addon_runner: job
    slipway_addons:
      - name: by-job
        namespace: by-job
        content: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: applied}
