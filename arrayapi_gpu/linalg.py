"""The standard's `linalg` extension."""
