# Runs on the controller alone. The hosts lend their variables, and need not exist yet.
- name: Make the bundle
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: false
  strategy: linear
  tasks:
    - name: Save binaries, charts and images
      slipway.k8s._bundle:
