"""Hypothesis strategies and assertions for property-based tests, on any array API namespace.

This package needs Hypothesis, so ``import arrayapi_gpu`` does not load it.
"""

from arrayapi_gpu.testing._assertions import (
    assert_close,
    assert_device,
    assert_dtype,
    assert_equal,
    assert_shape,
    to_numpy,
)
from arrayapi_gpu.testing._samples import (
    FILLS,
    LAYOUTS,
    Fill,
    Layout,
    Sample,
    backing,
    edge_values,
    view,
)
from arrayapi_gpu.testing._strategies import arrays, devices, dtypes, extents, samples, shapes

__all__ = [
    "FILLS",
    "LAYOUTS",
    "Fill",
    "Layout",
    "Sample",
    "arrays",
    "assert_close",
    "assert_device",
    "assert_dtype",
    "assert_equal",
    "assert_shape",
    "backing",
    "devices",
    "dtypes",
    "edge_values",
    "extents",
    "samples",
    "shapes",
    "to_numpy",
    "view",
]
