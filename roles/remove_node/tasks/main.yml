- name: Cordon and drain the nodes
  slipway.k8s._step:
    name: remove_drain
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Take dead servers out of etcd
  slipway.k8s._step:
    name: remove_dead_members
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
