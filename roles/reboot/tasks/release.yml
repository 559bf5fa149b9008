- name: Uncordon what an interrupted reboot left
  slipway.k8s._step:
    name: reboot_release
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
