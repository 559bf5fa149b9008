"""Options and surveys in, steps out. Nothing in this package does I/O."""
