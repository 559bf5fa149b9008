# Defaults, so that an inventory can set others.
ansible_pipelining: true
ansible_python_interpreter: /usr/bin/python3

# The server that makes this host's calls to the cluster. A server makes its own.
reboot_via: >-
  {{ inventory_hostname if inventory_hostname in query('slipway.k8s._planned', 'reboot_servers')
     else lookup('slipway.k8s._planned', 'lead') }}
