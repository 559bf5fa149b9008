# Takes a snapshot on one server. With slipway_snapshot_fetch, the controller gets an encrypted copy.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: snapshot

- name: Take a snapshot
  hosts: "{{ query('slipway.k8s._planned', 'snapshot', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  roles:
    - slipway.k8s.snapshot

- name: Sum up
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  strategy: linear
  tags: [always]
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
