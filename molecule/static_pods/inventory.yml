all:
  vars:
    # The lab's old release set.
    slipway_version: 1.33.4
    slipway_executor: static_pod
    slipway_patches: patches
server:
  vars:
    slipway_host_config:
      kube-apiserver-arg+:
        - audit-policy-file=/etc/audit-policy.yaml
        - audit-log-path=/var/log/api/audit.log
