from hypothesis import settings

# Seeded and quick: the same examples on every machine, and no verdict that depends on the clock.
settings.register_profile("slipway", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("slipway")
