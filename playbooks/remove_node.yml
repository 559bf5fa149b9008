# Removes the hosts in slipway_remove, dead or alive. Needs slipway_confirm.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: remove_node

- name: Drain the nodes
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  roles:
    - slipway.k8s.remove_node

- name: Take live servers out of etcd
  hosts: "{{ query('slipway.k8s._planned', 'leave', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Take live servers out of etcd
      ansible.builtin.import_role:
        name: slipway.k8s.remove_node
        tasks_from: leave

- name: Stop the hosts that leave
  hosts: "{{ query('slipway.k8s._planned', 'stop', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Stop the hosts that leave
      ansible.builtin.import_role:
        name: slipway.k8s.remove_node
        tasks_from: stop

- name: Delete the Nodes
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Delete the Nodes
      ansible.builtin.import_role:
        name: slipway.k8s.remove_node
        tasks_from: forget

- name: Reset the hosts that have left
  hosts: "{{ query('slipway.k8s._planned', 'reset', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  roles:
    - slipway.k8s.reset

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
