# One pass of rotate.yml.
- name: Read the hosts
  hosts: "{{ query('slipway.k8s._planned', 'inventory') }}"
  gather_facts: false
  become: true
  strategy: linear
  tags: [always]
  roles:
    - role: slipway.k8s.preflight
      preflight_operation: "{{ rotate_operation }}"

- name: Move the rotation on
  hosts: "{{ query('slipway.k8s._planned', 'selected', pattern=true) }}"
  gather_facts: false
  become: true
  strategy: linear
  any_errors_fatal: true
  roles:
    - slipway.k8s.rotate
  tasks:
    - name: Publish the result
      slipway.k8s._summary:
      run_once: true

    # A fact, since site.yml begins with a plan of its own. It comes last, as it ends the condition of this pass.
    - name: Note whether the rotation goes on
      ansible.builtin.set_fact:
        rotate_goes_on: "{{ query('slipway.k8s._planned', 'rotating') | length > 0 and not ansible_check_mode }}"
