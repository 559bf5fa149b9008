- name: Set the retired keys aside
  slipway.k8s._step:
    name: rotation_end

- name: Move the rotation on
  slipway.k8s._step:
    name: rotation
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
