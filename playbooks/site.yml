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

- name: Admit the nodes
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Admit the nodes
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

- name: Roll the servers
  hosts: "{{ query('slipway.k8s._planned', 'roll_servers', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.roll

# Only now, as no kubelet may pass any API server.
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

- name: Roll the agents
  hosts: "{{ query('slipway.k8s._planned', 'roll_agents', pattern=true) }}"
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

- name: Finish the cluster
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
