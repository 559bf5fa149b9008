# Included, so that a run with nothing to check pays for one skipped task instead of six.
- name: Check the hosts that are new or have special options
  ansible.builtin.include_tasks: checks.yml
  when: lookup('slipway.k8s._planned', 'preflight', host=inventory_hostname)

- name: Report the faults
  slipway.k8s._verdict:
  run_once: true
