# The rest comes from what `adopt --check` prints.
all:
  vars:
    # The lab's old release set.
    slipway_version: 1.33.4
