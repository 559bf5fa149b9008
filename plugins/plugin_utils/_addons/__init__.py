"""Addons on the controller: from what the inventory declares to API objects and charts."""
