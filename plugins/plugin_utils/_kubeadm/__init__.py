"""Reads what kubeadm has written, and says it in Slipway's options."""
