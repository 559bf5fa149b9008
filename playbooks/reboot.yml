# Drains and reboots the servers one at a time, then the agents in batches. Needs slipway_confirm.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: reboot

- name: Finish an interrupted run
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Finish an interrupted run
      ansible.builtin.import_role:
        name: slipway.k8s.reboot
        tasks_from: release

- name: Reboot the servers
  hosts: "{{ query('slipway.k8s._planned', 'reboot_servers', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.reboot

- name: Reboot the agents
  hosts: "{{ query('slipway.k8s._planned', 'reboot_agents', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: "{{ lookup('slipway.k8s._planned', 'serial') }}"
  roles:
    - slipway.k8s.reboot

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
