# Writes a user's kubeconfig. Needs slipway_user, and slipway_kubeconfig for another place than ~/.kube.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: kubeconfig

- name: Write the kubeconfig
  hosts: "{{ query('slipway.k8s._planned', 'cluster', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  tasks:
    - name: Write the kubeconfig
      ansible.builtin.import_role:
        name: slipway.k8s.addons
        tasks_from: kubeconfig

    - name: Publish the result
      slipway.k8s._summary:
      run_once: true
