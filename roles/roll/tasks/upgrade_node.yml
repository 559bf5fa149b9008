# A failure is reported only at the end, so that the rest of the batch is not left cordoned.
- name: Cordon and drain the node
  slipway.k8s._step:
    name: upgrade_drain
  delegate_to: "{{ roll_via }}"
  register: roll_drain
  ignore_errors: true

- name: Upgrade containerd, kubelet and kube-proxy
  slipway.k8s._step:
    name: upgrade
  when: roll_drain is not failed
  register: roll_upgrade
  ignore_errors: true

- name: Uncordon a node that was rolled back
  slipway.k8s._step:
    name: upgrade_give_back
  delegate_to: "{{ roll_via }}"
  when: roll_upgrade is failed

- name: Wait for the Node and uncordon it
  slipway.k8s._step:
    name: upgrade_resume
  delegate_to: "{{ roll_via }}"
  when: roll_drain is not failed and roll_upgrade is not failed

- name: Stop at a node that was not upgraded
  ansible.builtin.fail:
    msg: "{{ roll_drain.msg if roll_drain is failed else roll_upgrade.msg }}"
  when: roll_drain is failed or roll_upgrade is failed
