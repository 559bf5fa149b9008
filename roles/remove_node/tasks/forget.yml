- name: Delete the Nodes
  slipway.k8s._step:
    name: delete_nodes
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
