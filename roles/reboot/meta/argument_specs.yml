# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Drains and reboots a host, and waits until it is a Ready node again
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_confirm:
        type: str
        description:
          - The cluster's name again, which destructive playbooks ask for.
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
      slipway_reboot_tasks:
        type: str
        description:
          - A tasks file on the controller, which the playbook reboot runs on each host while it is
            drained.
      slipway_reboot_if_needed:
        type: bool
        description:
          - Reboots only the hosts that ask for it.
        default: false
