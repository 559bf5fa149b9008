# Writes one archive of logs and state into slipway_support_dir. It changes no host, and works with the API down.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: support

- name: Gather
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true
  roles:
    - slipway.k8s.support

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
