"""Views whose elements overlap."""

from arrayapi_gpu._namespace.grids import sliding_window_view

__all__ = ["sliding_window_view"]
