"""The standard's set functions."""

__all__: list[str] = []
