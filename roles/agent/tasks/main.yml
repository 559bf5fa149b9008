- name: Give the node its identity
  slipway.k8s._step:
    name: identity

- name: Start balancer, kubelet, pod network and kube-proxy
  slipway.k8s._step:
    name: node_start

- name: Wait for the node's services
  slipway.k8s._step:
    name: node_wait
