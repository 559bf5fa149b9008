- name: Record the cluster's settings and admit its nodes
  slipway.k8s._step:
    cluster: admit
    once: true
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Phase mark-control-plane
  slipway.k8s._step:
    cluster: mark_control_plane
    once: true
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
