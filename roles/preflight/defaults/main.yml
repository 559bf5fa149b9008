# Defaults, so that an inventory can set others.
ansible_pipelining: true
ansible_python_interpreter: /usr/bin/python3

# The playbook that the plan is for.
preflight_operation: site
