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

- name: Run your tasks on a host that is drained
  vars:
    reboot_call: "{{ lookup('slipway.k8s._module_call', 'reboot_tasks') }}"
  when: reboot_drain is not failed and reboot_call.planned
  block:
    - name: Run your tasks
      ansible.builtin.include_tasks: "{{ reboot_call.arguments.file }}"
  rescue:
    - name: Note that your tasks have failed
      ansible.builtin.set_fact:
        reboot_tasks_failed: true

- name: Reboot a host that is drained
  when: reboot_drain is not failed and reboot_tasks_failed is not defined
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

- name: Stop at a host whose tasks have failed
  ansible.builtin.fail:
    msg: >-
      slipway_reboot_tasks failed here, so this host stays cordoned and is not rebooted.
      Correct the cause, and run again.
  when: reboot_tasks_failed is defined
