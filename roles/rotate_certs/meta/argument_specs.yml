# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Renews the certificates of servers and kubelets on demand
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_certificate_lifetime:
        type: str
        description:
          - How long the certificates of servers and kubelets last, from C(2m) to C(3650d). They renew
            themselves.
        default: 365d
      slipway_serial:
        type: str
        description:
          - Agents restarted at a time, as a number or a percentage.
        default: 20%
