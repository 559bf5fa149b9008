- name: Refuse to reboot the controller
  ansible.builtin.fail:
    msg: This host runs the playbook. Leave it out with --limit, and reboot it from another machine.
  when: ansible_connection | default('') in ['local', 'ansible.builtin.local']

# A failure is reported only at the end, so that the rest of the batch is not left cordoned.
- name: Cordon and drain the node
  slipway.k8s._step:
    name: reboot_drain
  delegate_to: "{{ reboot_via }}"
  register: reboot_drain
  ignore_errors: true

- name: Reboot a host that is drained
  when: reboot_drain is not failed
  block:
    - name: Reboot
      slipway.k8s._reboot:
        name: reboot

    - name: Wait for the components
      slipway.k8s._step:
        name: reboot_wait

    - name: Wait for the Node and uncordon it
      slipway.k8s._step:
        name: reboot_resume
      delegate_to: "{{ reboot_via }}"

- name: Stop at a host that could not be drained
  ansible.builtin.fail:
    msg: "{{ reboot_drain.msg }}"
  when: reboot_drain is failed
