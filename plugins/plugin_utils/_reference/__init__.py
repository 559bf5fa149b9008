"""Writes the options page and the roles' argument specs from the tables of options."""
