# Replaces the cluster's data by slipway_snapshot. The old data is set aside. Needs slipway_confirm.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: restore

- name: Check the snapshot
  hosts: "{{ query('slipway.k8s._planned', 'restore_check', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Check the snapshot
      ansible.builtin.import_role:
        name: slipway.k8s.restore
        tasks_from: check

- name: Stop the servers, and set their data aside
  hosts: "{{ query('slipway.k8s._planned', 'restore', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  roles:
    - slipway.k8s.host
    - slipway.k8s.restore

# The servers have nothing to do here. Without them, Ansible would end the run, with no API, if all agents failed.
- name: Stop the agents' services
  hosts: >-
    {{ query('slipway.k8s._planned', 'restore_agents') + query('slipway.k8s._planned', 'restore', pattern=true) }}
  gather_facts: false
  become: true
  strategy: linear
  tasks:
    - name: Stop the agents' services
      ansible.builtin.import_role:
        name: slipway.k8s.restore
        tasks_from: agents

- name: Restore one server
  hosts: "{{ query('slipway.k8s._planned', 'restore', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Restore one server
      ansible.builtin.import_role:
        name: slipway.k8s.restore
        tasks_from: install

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Check that every step has run
      slipway.k8s._summary:
      run_once: true

# Check mode has moved no data, so site.yml would describe the cluster as it is and not as it would be.
- name: Start it, and join the other hosts to it
  ansible.builtin.import_playbook: site.yml
  when: not ansible_check_mode
