- name: Create a join token
  slipway.k8s._step:
    name: mint_token
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Renew the kubelet's certificates
  slipway.k8s._step:
    name: renew_kubelet

- name: Revoke the token
  slipway.k8s._step:
    name: revoke_token
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
