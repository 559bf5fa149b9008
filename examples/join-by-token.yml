# Agents that join a cluster whose servers you cannot log in to. See docs/guides/token-join.md.
#
#   K3S_TOKEN=... ansible-playbook site.yml -i join-by-token.yml
agent:
  hosts:
    edge1.example:
    edge2.example:
  vars:
    slipway_config:
      server: https://s1.example:6443
