# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Takes Slipway off a host, and sets a server's data aside
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_confirm:
        type: str
        description:
          - The cluster's name again, which destructive playbooks ask for.
