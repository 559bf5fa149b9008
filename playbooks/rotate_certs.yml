# Renews the certificates of the servers, one at a time, then of the agents in batches. Only kubelets restart.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: rotate_certs

- name: Renew the servers
  hosts: "{{ query('slipway.k8s._planned', 'rotate_servers', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.rotate_certs

- name: Renew the agents
  hosts: "{{ query('slipway.k8s._planned', 'rotate_agents', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: "{{ lookup('slipway.k8s._planned', 'serial') }}"
  tasks:
    - name: Renew the agents
      ansible.builtin.import_role:
        name: slipway.k8s.rotate_certs
        tasks_from: agents

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
