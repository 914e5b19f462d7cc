"""NumPy's comparisons within a tolerance."""

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_flag
from arrayapi_gpu._array import (
    GPUArray,
    Operand,
    device_of,
    equivalents,
    operands,
    shortcut,
    tensor_of,
    wrap,
)
from arrayapi_gpu._graph.dispatch import fit, full
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._namespace import utility
from arrayapi_gpu._namespace.elementwise import isfinite


@shortcut(equivalents.closeness(np.asarray))
def isclose(
    a: Operand,
    b: Operand,
    rtol: GPUArray | float = 1e-05,
    atol: GPUArray | float = 1e-08,
    equal_nan: bool = False,
) -> GPUArray[np.bool_]:
    """Return where ``abs(a - b) <= atol + rtol * abs(b)``. An infinity is close to itself only."""
    with device_of((a, b, rtol, atol)):
        x, y = operands(a, b)
        relative, absolute = (_tolerance(each) for each in (rtol, atol))
        if not isinstance(y, Tensor):
            # As in NumPy, a number takes the precision of the array.
            y = full(x.device, (), y, fit(dt.promote((x.dtype, type(y), float)), x.device))
    actual = wrap(x) if isinstance(x, Tensor) else x
    wanted = wrap(y) if y.dtype.kind in "fc" else wrap(y) + 0.0
    near = abs(wanted - actual) <= abs(wanted) * relative + absolute
    close = (near & isfinite(wanted)) | (wanted == actual)
    if as_flag(equal_nan, "equal_nan"):
        return close | ((wanted != wanted) & (actual != actual))
    return close


def _tolerance(value: GPUArray | float) -> GPUArray | float:
    return value if type(value) in dt.PY_SCALARS else wrap(tensor_of(value))


@shortcut(equivalents.closeness(equivalents.every))
def allclose(
    a: Operand,
    b: Operand,
    rtol: GPUArray | float = 1e-05,
    atol: GPUArray | float = 1e-08,
    equal_nan: bool = False,
) -> bool:
    """Return whether `isclose` holds everywhere."""
    return bool(utility.all(isclose(a, b, rtol, atol, equal_nan)))
