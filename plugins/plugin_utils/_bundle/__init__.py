"""The bundle: a directory on the controller with all that an install would download."""
