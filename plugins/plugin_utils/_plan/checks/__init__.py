"""Preflight's faults and warnings."""
