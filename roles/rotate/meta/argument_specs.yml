# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Moves a rotation of the cluster's keys on by one stage
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_rotate:
        type: str
        description:
          - 'What the playbook rotate (docs/guides/rotation.md) replaces: C(admins), C(secrets), C(service-accounts)
            or C(ca).'
      slipway_rotate_force:
        type: bool
        description:
          - Drops the old key although something depends on it.
        default: false
      slipway_ca:
        type: raw
        description:
          - 'Your own CA (docs/guides/rotation.md#your-own-ca): C(certificate) with its chain, and
            C(key), as PEM text.'
      slipway_confirm:
        type: str
        description:
          - The cluster's name again, which destructive playbooks ask for.
      slipway_serial:
        type: str
        description:
          - Agents restarted at a time, as a number or a percentage.
        default: 20%
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
