- name: Record the cluster's settings and register its nodes
  slipway.k8s._step:
    name: admit
    once: true
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Label the servers as control plane
  slipway.k8s._step:
    name: mark_control_plane
    once: true
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
