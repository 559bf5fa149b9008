- name: Stop the API server and leave etcd
  slipway.k8s._step:
    name: leave
