- name: Record that every host is adopted
  slipway.k8s._step:
    name: adopt_finish
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
