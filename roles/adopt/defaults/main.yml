# Defaults, so that an inventory can set others.
ansible_pipelining: true
ansible_python_interpreter: /usr/bin/python3
