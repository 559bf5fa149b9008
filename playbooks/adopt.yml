# Takes over a live kubeadm cluster, one host at a time. Needs slipway_confirm. With --check it prints the variables.
- name: Read the cluster
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: adopt

- name: Install Slipway beside kubeadm
  hosts: "{{ query('slipway.k8s._planned', 'host', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  roles:
    - slipway.k8s.host

- name: Take kubeadm's keys
  hosts: "{{ query('slipway.k8s._planned', 'server', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  roles:
    - slipway.k8s.server

- name: Copy kubeadm's files
  hosts: "{{ query('slipway.k8s._planned', 'adopt_copy', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Copy kubeadm's files
      ansible.builtin.import_role:
        name: slipway.k8s.adopt
        tasks_from: copy

- name: Take a snapshot and register the nodes
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Take a snapshot and register the nodes
      ansible.builtin.import_role:
        name: slipway.k8s.adopt
        tasks_from: begin

- name: Take over the servers, one at a time
  hosts: "{{ query('slipway.k8s._planned', 'adopt_servers', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.adopt

- name: Take over the agents, one at a time
  hosts: "{{ query('slipway.k8s._planned', 'adopt_agents', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.adopt

- name: Finish the adoption
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Finish the adoption
      ansible.builtin.import_role:
        name: slipway.k8s.adopt
        tasks_from: finish

- name: Encrypt Secrets, verify the kubelets, and go on as with any cluster
  ansible.builtin.import_playbook: site.yml
  when: not ansible_check_mode
