"""The standard's sorting functions."""

import numpy as np

from arrayapi_gpu._arguments import as_flag
from arrayapi_gpu._array import GPUArray, routine_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._layout import as_axis
from arrayapi_gpu._routines import sort as routines


@shortcut(routine_equivalents.argsort)
def argsort(
    x: GPUArray, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> GPUArray[np.int64]:
    """Return the positions that `sort` takes the elements from. Ties always keep their order."""
    tensor, descending = tensor_of(x), as_flag(descending, "descending")
    return wrap(routines.argsort(tensor, as_axis(axis, len(tensor.shape)), descending=descending))


@shortcut(routine_equivalents.sort)
def sort(
    x: GPUArray[ScalarT], /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> GPUArray[ScalarT]:
    """Return a copy sorted along `axis`. Ties, such as -0.0 and 0.0, always keep their order.

    NaN counts as the highest value. Complex numbers go by real part, then by imaginary part.
    """
    tensor, descending = tensor_of(x), as_flag(descending, "descending")
    return wrap(routines.sort(tensor, as_axis(axis, len(tensor.shape)), descending=descending))
