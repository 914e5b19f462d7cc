"""NumPy's ufuncs on our arrays. `numpy_array + x` and `np.float32(2) * x` arrive here too."""

from typing import Any

import numpy as np

from arrayapi_gpu._runtime.counters import counters

_RENAMED = {
    "absolute": "abs",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
}


def call_ufunc(
    array: Any, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Run the namespace's function of that name if there is one, and NumPy's on copies if not."""
    name = _RENAMED.get(ufunc.__name__) or ufunc.__name__.replace("arc", "a")
    function = getattr(array.__array_namespace__(), name, None)
    if function and method == "__call__" and not options:
        return function(*inputs)
    if method == "at" and isinstance(inputs[0], type(array)):
        # `at` writes even to read-only arrays, so the write would be lost.
        return NotImplemented

    def on_host(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(on_host, value))
        return np.asarray(value) if isinstance(value, type(array)) else value

    counters.host_routines += array.device._runtime is not None
    return getattr(ufunc, method)(*on_host(inputs), **{k: on_host(v) for k, v in options.items()})
