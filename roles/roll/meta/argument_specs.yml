# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Restarts what a change affects, and goes back if it does not return
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_serial:
        type: str
        description:
          - Agents restarted at a time, as a number or a percentage.
        default: 20%
      slipway_drain_timeout:
        type: int
        description:
          - Seconds that draining a node may take.
        default: 300
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
