- name: Fetch a Service by its name, from pod to pod
  slipway.k8s._step:
    cluster: inside
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Call the API from the controller
  slipway.k8s._step:
    cluster: outside
  run_once: true
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
