"""The standard's indexing functions."""

__all__: list[str] = []
