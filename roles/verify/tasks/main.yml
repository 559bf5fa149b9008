- name: Call the neighbours through the pod network
  slipway.k8s._step:
    name: verify_links

- name: Try pods, a Service and DNS on every node
  slipway.k8s._step:
    name: verify_inside
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Call the API from the controller
  slipway.k8s.cluster_info:
    kubeconfig: "{{ verify_call.arguments.kubeconfig }}"
    context: "{{ verify_call.arguments.context }}"
  when: verify_call.planned
  run_once: true
  delegate_to: localhost
  become: false
  vars:
    verify_call: "{{ lookup('slipway.k8s._module_call', 'verify_outside') }}"
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
