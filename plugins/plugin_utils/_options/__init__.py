"""Turns an inventory's variables and a host's files into that host's settings."""
