- name: Mint a join token
  slipway.k8s._step:
    cluster: mint
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Renew the kubelet's certificates
  slipway.k8s._step:
    name: kubelet

- name: Revoke the token
  slipway.k8s._step:
    cluster: revoke
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
