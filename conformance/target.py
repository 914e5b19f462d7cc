"""The namespace and device under test."""

import importlib
from typing import Any

import numpy as np

import arrayapi_gpu


class Target:
    """A namespace, one of its devices, and the dtypes that it has there, as NumPy's."""

    def __init__(self, xp: Any, device: Any = None) -> None:
        self.xp = xp
        self.info = xp.__array_namespace_info__()
        self.is_ours = xp is arrayapi_gpu
        self.device = xp.zeros((1,), device=device).device
        self._dtypes: dict[np.dtype[Any], Any] = {
            np.dtype(k): v for k, v in self.info.dtypes(device=self.device).items()
        }
        self.dtypes = list(self._dtypes)
        defaults = self.info.default_dtypes(device=self.device)
        self.defaults = {kind: self.to_model(dtype) for kind, dtype in defaults.items()}

    @classmethod
    def named(cls, namespace: str, device: str | None) -> "Target":
        """Import a namespace, and find the device whose `str` is, or alone contains, `device`."""
        xp = importlib.import_module(namespace)
        if not hasattr(xp, "__array_namespace_info__"):
            raise ValueError(f"{namespace} is not a namespace: it has no __array_namespace_info__")
        if device is None or xp is arrayapi_gpu:
            return cls(xp, device)
        known = {str(each): each for each in xp.__array_namespace_info__().devices()}
        found = [device] if device in known else [name for name in known if device in name]
        if len(found) != 1:
            raise ValueError(f"{device!r} does not name one of the devices {', '.join(known)}")
        return cls(xp, known[found[0]])

    def from_model(self, dtype: np.dtype[Any]) -> Any:
        return self._dtypes[dtype]

    def to_model(self, dtype: Any) -> np.dtype[Any]:
        for model, theirs in self._dtypes.items():
            if theirs == dtype:
                return model
        raise AssertionError(f"{dtype} is not among the dtypes of {self.device}")

    def default_for(self, kind: str) -> np.dtype[Any]:
        """Return the dtype that Python scalars of a NumPy kind get."""
        names = {"i": "integral", "f": "real floating", "c": "complex floating"}
        return np.dtype(bool) if kind == "b" else self.defaults[names[kind]]
