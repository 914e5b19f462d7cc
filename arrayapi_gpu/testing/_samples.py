"""Recipes for arrays: their values, and how they lie in memory."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

Layout: TypeAlias = Literal[
    "contiguous", "reversed", "transposed", "broadcast", "offset", "strided", "mixed"
]
Fill: TypeAlias = Literal["ordinary", "small", "extreme"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)
FILLS: tuple[Fill, ...] = get_args(Fill)

# The views that lead from the array in memory to the one under test.
_STEPS = {layout: (layout,) for layout in LAYOUTS} | {
    "mixed": ("offset", "transposed", "strided", "reversed")
}
_OFFSET = 3


@dataclass(frozen=True)
class Sample:
    """A recipe for an array. Its `repr` is all that it takes to make the same array again.

    >>> sample = Sample("int8", (2, 17), layout="reversed")
    >>> bool(np.all(sample.build(np) == sample.values()))
    True
    """

    dtype: str
    shape: tuple[int, ...]
    layout: Layout = "contiguous"
    fill: Fill = "ordinary"
    seed: int = 0

    def values(self) -> NDArray[Any]:
        """Return the elements, as a read-only NumPy array."""
        _check_choice("fill", self.fill, FILLS)
        rng = np.random.default_rng(self.seed)
        shape = list(self.shape)
        if self.layout == "broadcast" and shape:
            for axis in rng.integers(len(shape), size=2):
                shape[axis] = min(shape[axis], 1)
        values = _random(rng, np.dtype(self.dtype), tuple(shape), self.fill)
        return np.broadcast_to(values, self.shape)

    def build(self, xp: Any, /, *, device: Any = None) -> Any:
        """Make the array in namespace `xp`, on `device`."""
        base = xp.asarray(backing(self.values(), self.layout), device=device)
        return view(xp, base, self.layout, self.shape)


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{value!r} is not a {what}; use one of {', '.join(choices)}")


def edge_values(dtype: DTypeLike, /) -> NDArray[Any]:
    """Return the values of a boolean or real NumPy dtype at which arithmetic tends to go wrong."""
    of: np.dtype[Any] = np.dtype(dtype)
    if of.kind == "b":
        return np.array([False, True])
    if of.kind in "iu":
        limits = np.iinfo(of)
        whole = [0, 1, 2, 3, 7, -1, -2, -7, limits.bits - 1, limits.bits, limits.bits + 1]
        whole += [limits.min, limits.min + 1, limits.max // 2 + 1, limits.max - 1, limits.max]
        return np.array([each for each in whole if each >= limits.min], of)
    info = np.finfo(of)
    sizes = [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, np.inf, np.nan, 1 / info.eps + 1]
    sizes += [info.smallest_subnormal, info.smallest_normal, info.eps, info.max]
    positive = np.array(sizes, of)
    return np.concatenate([positive, -positive])


def _random(
    rng: np.random.Generator, dtype: np.dtype[Any], shape: tuple[int, ...], fill: Fill
) -> NDArray[Any]:
    values = np.empty(shape, dtype)
    if dtype.kind == "c":
        for part in (values.real, values.imag):
            part[...] = _random(rng, part.dtype, shape, fill)
    elif dtype.kind == "b":
        values[...] = rng.random(shape) < rng.choice([0.5, 0.5, 0.01, 0.99])
    elif fill == "extreme":
        anything = np.frombuffer(rng.bytes(values.nbytes), dtype).reshape(shape)
        # Random bits hold signalling NaNs, for which the standard has no rules.
        with np.errstate(invalid="ignore"):
            anything = anything * 1
        edges = rng.choice(edge_values(dtype), shape)
        values[...] = np.where(rng.random(shape) < 0.5, edges, anything)
    elif fill == "ordinary" and dtype.kind == "f":
        values[...] = 3 * rng.standard_normal(shape)
    else:
        reach = 4 if fill == "small" else 100
        values[...] = rng.integers(0 if dtype.kind == "u" else -reach, reach + 1, shape)
    return values


def backing(values: NDArray[Any], layout: Layout, /) -> NDArray[Any]:
    """Return the new, contiguous NumPy array from which `view` selects `values`.

    What the view leaves out is NaN or 113, so that reading it shows. The "broadcast" layout stores
    one element along each axis on which `values` has a stride of 0.
    """
    _check_choice("layout", layout, LAYOUTS)
    if layout == "broadcast":
        key = (slice(None) if stride else slice(1) for stride in values.strides)
        return values[*key, ...].copy()
    shape = values.shape
    if layout != "contiguous":
        shape = shape or (1,)
        for step in reversed(_STEPS[layout]):
            if step == "transposed":
                shape = shape[::-1]
            elif step != "reversed":
                last = 2 * shape[-1] if step == "strided" else shape[-1] + _OFFSET + 1
                shape = (*shape[:-1], last)
    base = np.full(shape, np.nan if values.dtype.kind in "fc" else 113, values.dtype)
    view(np, base, layout, values.shape)[...] = values
    return base


def view(xp: Any, base: Any, layout: Layout, shape: tuple[int, ...], /) -> Any:
    """Select the elements of `shape` from `base`, which is `backing`'s result in namespace `xp`."""
    _check_choice("layout", layout, LAYOUTS)
    for step in _STEPS[layout]:
        if step == "reversed":
            base = xp.flip(base)
        elif step == "transposed":
            base = xp.permute_dims(base, tuple(reversed(range(base.ndim))))
        elif step == "broadcast":
            base = xp.broadcast_to(base, shape)
        elif step == "offset":
            base = base[..., _OFFSET:-1]
        elif step == "strided":
            base = base[..., ::2]
    return base if base.ndim == len(shape) else base[0, ...]
