- name: Wait for a node that joined by token
  slipway.k8s._step:
    name: own_node
