# Defaults, so that an inventory can set others.
ansible_pipelining: true
ansible_python_interpreter: /usr/bin/python3

# The host that makes this one's calls to the cluster. An agent with no server in the inventory makes its own.
roll_via: >-
  {{ inventory_hostname if inventory_hostname in query('slipway.k8s._planned', 'finish')
     else lookup('slipway.k8s._planned', 'lead') }}
