"""Property-based checks that arrays behave as the standard and NumPy say."""
