"""The variables that say who reaches the API, and how."""
