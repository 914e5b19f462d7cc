"""Programs to read and run: ``python examples/quickstart.py``."""
