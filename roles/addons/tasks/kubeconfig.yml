- name: Export a kubeconfig
  slipway.k8s._kubeconfig:
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
  tags: [kubeconfig]
