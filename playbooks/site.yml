# Each play after the first runs only on the hosts that the plan has work for.
- name: Look before changing
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - slipway.k8s.preflight

- name: Prepare the hosts
  hosts: "{{ query('slipway.k8s._planned', 'host', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  roles:
    - slipway.k8s.host

- name: Bring up the servers
  hosts: "{{ query('slipway.k8s._planned', 'server', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  roles:
    - slipway.k8s.server

- name: Register the nodes
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Register the nodes
      ansible.builtin.import_role:
        name: slipway.k8s.server
        tasks_from: admit

- name: Join the nodes
  hosts: "{{ query('slipway.k8s._planned', 'agent', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  roles:
    - slipway.k8s.agent

- name: Prepare the upgrade
  hosts: "{{ query('slipway.k8s._planned', 'before_upgrade', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Prepare the upgrade
      ansible.builtin.import_role:
        name: slipway.k8s.roll
        tasks_from: before_upgrade

- name: Restart the servers, one at a time
  hosts: "{{ query('slipway.k8s._planned', 'restart_servers', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.roll

# Kubelets upgrade after all API servers: the version skew policy forbids a newer kubelet.
- name: Upgrade the servers' kubelets
  hosts: "{{ query('slipway.k8s._planned', 'upgrade_servers', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  tasks:
    - name: Upgrade the servers' kubelets
      ansible.builtin.import_role:
        name: slipway.k8s.roll
        tasks_from: upgrade_node

- name: Restart the agents, in batches
  hosts: "{{ query('slipway.k8s._planned', 'restart_agents', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: "{{ lookup('slipway.k8s._planned', 'serial') }}"
  roles:
    - slipway.k8s.roll

- name: Upgrade the agents
  hosts: "{{ query('slipway.k8s._planned', 'upgrade_agents', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: "{{ lookup('slipway.k8s._planned', 'serial') }}"
  tasks:
    - name: Upgrade the agents
      ansible.builtin.import_role:
        name: slipway.k8s.roll
        tasks_from: upgrade_node

- name: Finish the upgrade
  hosts: "{{ query('slipway.k8s._planned', 'upgraded', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  tasks:
    - name: Finish the upgrade
      ansible.builtin.import_role:
        name: slipway.k8s.roll
        tasks_from: after_upgrade

- name: Finish the nodes that join by token
  hosts: "{{ query('slipway.k8s._planned', 'finish', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  tasks:
    - name: Finish the nodes that join by token
      ansible.builtin.import_role:
        name: slipway.k8s.agent
        tasks_from: own_node

- name: Wait for the nodes, and apply the addons
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  roles:
    - slipway.k8s.addons

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Show the result
      slipway.k8s._summary:
      run_once: true
