- name: Take a snapshot
  slipway.k8s._step:
    name: adopt_snapshot
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Record the cluster's settings and register its nodes
  slipway.k8s._step:
    name: admit
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
