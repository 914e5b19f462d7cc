"""The protocol that other libraries dispatch on, and names for arrays of one or two axes."""

from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from arrayapi_gpu._array.array import GPUArray
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._runtime.device import Device, DeviceLike


@runtime_checkable
class AbstractGPUArray(Protocol[ScalarT]):
    """An array on a `Device`: a `GPUArray`, a view of one, or another library's wrapper of one."""

    def __gpu_device__(self, /) -> Device:
        """Return the device. This method is what tells such an array from NumPy's."""
        ...

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType: ...

    def __getitem__(self, key: Any, /) -> "AbstractGPUArray[ScalarT]": ...

    def to_device(self, device: DeviceLike, /) -> "AbstractGPUArray[ScalarT]": ...

    # `issubclass`, and so `functools.singledispatch`, refuses a protocol that has properties.
    if TYPE_CHECKING:

        @property
        def dtype(self) -> np.dtype[ScalarT]: ...

        @property
        def device(self) -> Device: ...

        @property
        def shape(self) -> tuple[int, ...]: ...

        @property
        def ndim(self) -> int: ...

        @property
        def size(self) -> int: ...


GPUVector: TypeAlias = Annotated[GPUArray[ScalarT], "1 axis"]
GPUMatrix: TypeAlias = Annotated[GPUArray[ScalarT], "2 axes"]
GPUVecOrMat: TypeAlias = Annotated[GPUArray[ScalarT], "1 or 2 axes"]
