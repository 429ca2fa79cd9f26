"""The worker behind the `torch` side."""
