"""The plan of each playbook."""
