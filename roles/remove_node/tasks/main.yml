- name: Cordon and drain
  slipway.k8s._step:
    cluster: drain
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Take dead servers out of etcd
  slipway.k8s._step:
    cluster: expel
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
