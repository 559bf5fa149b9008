"""What a plan starts from and produces: hosts, nodes, membership, versions and steps."""
