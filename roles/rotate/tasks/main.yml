- name: Set the retired keys aside
  slipway.k8s._step:
    name: rotation_end

- name: Move the rotation on
  slipway.k8s._step:
    name: rotation
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

# A fact, since site.yml begins with a plan of its own.
- name: Note whether the rotation goes on
  ansible.builtin.set_fact:
    rotate_goes_on: "{{ query('slipway.k8s._planned', 'rotating') | length > 0 and not ansible_check_mode }}"
