all:
  vars:
    slipway_firewall_ports: [9100, 9200-9201/tcp]
    slipway_server_config:
      cluster-cidr: 10.42.0.0/16,fd00:42::/56
      service-cidr: 10.43.0.0/16,fd00:43::/112
  hosts:
    s1:
      slipway_host_config:
        node-ip: 203.0.113.11
    a1:
      slipway_host_config:
        node-ip: [fd00:113::21, 203.0.113.21]
