# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Takes a host over from kubeadm, with its pods running
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_confirm:
        type: str
        description:
          - The cluster's name again, which destructive playbooks ask for.
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
