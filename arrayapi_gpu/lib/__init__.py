"""What xarray looks for under NumPy's name `lib`."""

from arrayapi_gpu.lib import stride_tricks

__all__ = ["stride_tricks"]
