"""NumPy's functions and ufuncs on our arrays, with NumPy's arguments and meanings.

An adapter is given the namespace and the arguments of the NumPy function that it stands for. It
raises `TypeError`, before any write, for what the device cannot do just as NumPy would; the call
then runs on host copies, where NumPy gives its own answer or its own error.
"""

from arrayapi_gpu._array.numpy_api import algebra, elements, making, reductions, shapes
from arrayapi_gpu._array.numpy_api.functions import call_function, on_device
from arrayapi_gpu._array.numpy_api.ufuncs import call_ufunc

__all__ = [
    "algebra",
    "call_function",
    "call_ufunc",
    "elements",
    "making",
    "on_device",
    "reductions",
    "shapes",
]
