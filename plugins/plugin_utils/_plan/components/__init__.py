"""Each component's arguments, files and unit."""
