"""The standard's sorting functions."""

__all__: list[str] = []
