- name: Renew the server's certificates
  slipway.k8s._step:
    name: renew_server

- name: Renew the kubelet's certificates
  slipway.k8s._step:
    name: renew_kubelet
