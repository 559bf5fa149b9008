"""What a run gives the operator: the admin kubeconfig and the status report."""
