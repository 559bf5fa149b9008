# Takes Slipway off the hosts. etcd's data, the keys and the snapshots are set aside. Needs slipway_confirm.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: reset

- name: Reset the hosts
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
    - name: Check that every step has run
      slipway.k8s._summary:
      run_once: true
