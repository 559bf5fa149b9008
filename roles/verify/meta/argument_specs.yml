# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Proves that pods, DNS and Services work
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_verify_image:
        type: str
        description:
          - Image of the pods that verification runs.
        default: docker.io/library/busybox:latest
      slipway_verify_outside:
        type: bool
        description:
          - Verification also calls the API from the controller.
        default: false
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
