- name: Restart etcd with the larger quota
  slipway.k8s._step:
    name: etcd_quota
