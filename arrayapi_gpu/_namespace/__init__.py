"""The public functions, a module per chapter of the standard."""
