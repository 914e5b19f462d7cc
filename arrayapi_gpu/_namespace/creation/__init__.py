"""The standard's creation functions that need no data. All but `empty` fuse into their readers."""

from arrayapi_gpu._namespace.creation.filled import (
    empty,
    empty_like,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from arrayapi_gpu._namespace.creation.ranges import arange, eye, linspace, meshgrid, tril, triu

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]
