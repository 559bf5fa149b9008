- name: Replace the kubelet and the control plane
  slipway.k8s._step:
    name: take_over
