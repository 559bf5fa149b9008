"""The parts of site.yml's plan, each of which adds its steps."""
