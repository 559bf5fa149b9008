# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Joins a host as a node, with balancer, kubelet, pod network and kube-proxy
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_agent_config:
        type: raw
        description:
          - Options of agents.
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
