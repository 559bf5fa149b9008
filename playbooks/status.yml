# Changes nothing. A host that cannot be reached is part of the report.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: status

- name: Report
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  roles:
    - slipway.k8s.status

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
