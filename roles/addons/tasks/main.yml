- name: Wait for the nodes to be Ready
  slipway.k8s._step:
    cluster: ready
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Deploy DNS and wait for an answer
  slipway.k8s._step:
    cluster: dns
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
  tags: [addons]

- name: Export a kubeconfig
  slipway.k8s._kubeconfig:
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
  tags: [kubeconfig]
