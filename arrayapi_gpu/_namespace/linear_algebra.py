"""The standard's linear algebra functions."""

__all__: list[str] = []
