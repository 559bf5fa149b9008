- name: Copy /etc/kubernetes
  slipway.k8s._step:
    name: adopt_copy
