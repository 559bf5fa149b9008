- name: Renew the server's certificates
  slipway.k8s._step:
    name: leaves

- name: Renew the kubelet's certificates
  slipway.k8s._step:
    name: kubelet
