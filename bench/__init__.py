"""Measures Slipway on lab hosts, beside a lean kubeadm playbook. See docs/development/speed.md."""
