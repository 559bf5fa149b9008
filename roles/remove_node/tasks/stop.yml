- name: Stop the kubelet and the other components
  slipway.k8s._step:
    name: stop
