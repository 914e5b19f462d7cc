"""Random numbers that are functions of their positions, and so fuse like any other expression."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.random import SeedSequence
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import (
    SCALAR_TYPES,
    as_count,
    as_flag,
    as_int,
    as_number,
    as_real,
    host_array,
)
from arrayapi_gpu._array import GPUArray, Operand, device_of, operands, tensor_of, wrap
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import in_dtype
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import (
    Shape,
    ShapeLike,
    as_axis,
    as_shape,
    broadcast_shapes,
    check_broadcast,
)
from arrayapi_gpu._locks import guarded
from arrayapi_gpu._namespace import utility
from arrayapi_gpu._namespace.output import deliver
from arrayapi_gpu._ops import Op, philox, table
from arrayapi_gpu._routines import gather, sort
from arrayapi_gpu._routines.extrema import integer_bounds
from arrayapi_gpu._runtime.device import Device, DeviceLike

__all__ = ["Generator", "default_rng"]

# The stream starts again after this many blocks, so that positions fit in an int64.
_PERIOD = 2**60
_WORD_OF: dict[DType, DType] = {dt.float32: dt.uint32, dt.float64: dt.uint64, dt.uint64: dt.uint64}
_DIGITS: dict[DType, int] = {dt.float32: 24, dt.float64: 53}
# From words to new elements of a dtype. Eager devices give it NumPy's arrays, and others ours.
_Formula: TypeAlias = Callable[[Any, DType], Any]


class Generator:
    """A stream of Philox4x32-10, with the methods of NumPy's class but not its numbers.

    Threads may share one: each draw gets a part of the stream that no other does.
    """

    def __init__(
        self,
        seed: int | Sequence[int] | GPUArray | SeedSequence | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> None:
        self._seed = seed if isinstance(seed, SeedSequence) else SeedSequence(_entropy(seed))
        self._key = int(self._seed.generate_state(1, np.uint64)[0])
        self._device = None if device is None else Device(device)
        self._next_block = 0
        self._lock = guarded(threading.Lock())

    def __repr__(self) -> str:
        return "Generator(Philox4x32-10)" + (f" on {self._device}" if self._device else "")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=guarded(threading.Lock()))

    def spawn(self, n_children: int) -> list["Generator"]:
        """Return new generators whose streams are independent of each other and of this one."""
        (count,) = as_shape(as_count(n_children, "n_children"), "n_children")
        with self._lock:
            seeds = self._seed.spawn(count)
        return [Generator(seed, device=self._device) for seed in seeds]

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: GPUArray | None = None,
    ) -> GPUArray:
        """Return floats that are uniform from 0 up to but not including 1."""
        return deliver(self._draw(_unit, *self._like(size, dtype, out)), out)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: GPUArray | None = None,
    ) -> GPUArray:
        """Return normal floats of mean 0 and standard deviation 1."""
        return deliver(self._gaussian(*self._like(size, dtype, out)), out)

    def uniform(
        self,
        low: Operand = 0.0,
        high: Operand = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> GPUArray:
        """Return ``low + (high - low) * random()``. The bounds broadcast."""
        device = self._place(low, high)
        kind, (start, stop) = _floating(dtype, device), _parameters(device, low, high)
        shape = _shape(size, start, stop)
        start, stop = _real(start, kind), _real(stop, kind)
        span = stop - start
        if not _holds(abs(span) <= float(np.finfo(kind).max)):
            raise OverflowError(f"uniform: high - low must be finite in {kind}")
        if not _holds(span >= 0):
            raise ValueError("uniform: high must not be below low")
        result: GPUArray = self._draw(_unit, device, shape, kind) * span + start
        return result

    def normal(
        self,
        loc: Operand = 0.0,
        scale: Operand = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> GPUArray:
        """Return ``loc + scale * standard_normal()``. The parameters broadcast."""
        device = self._place(loc, scale)
        kind, (centre, spread) = _floating(dtype, device), _parameters(device, loc, scale)
        shape = _shape(size, centre, spread)
        centre, spread = _real(centre, kind), _real(spread, kind)
        if not _holds((spread >= 0) | (spread != spread)):
            raise ValueError("normal: scale must not be negative")
        result: GPUArray = self._gaussian(device, shape, kind) * spread + centre
        return result

    def integers(
        self,
        low: GPUArray | int,
        high: GPUArray | int | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = dt.int64,
        endpoint: bool = False,
    ) -> GPUArray:
        """Return equally likely integers from `low` to below `high`, or from 0 to below `low`.

        With `endpoint` the upper bound is included. The bounds broadcast.
        """
        device, kind = self._place(low, high), dt.as_dtype(dtype)
        if kind.kind not in "biu":
            raise TypeError(f"integers needs an integer or boolean dtype, got {kind}")
        first, end = _parameters(device, *((0, low) if high is None else (low, high)))
        shape = _shape(size, first, end)
        if 0 in shape:
            return wrap(dispatch.full(device, shape, 0, kind))
        start, largest = _interval(first, end, int(not as_flag(endpoint, "endpoint")), kind)
        offsets = self._offsets(device, shape, largest)
        return wrap(dispatch.apply(table.ADD, offsets, start).astype(kind))

    def permutation(self, x: GPUArray | Sequence[Any] | int, axis: int = 0) -> GPUArray:
        """Return `x` shuffled along `axis`, or for an integer, ``arange(x)`` shuffled."""
        device = self._place(x)
        if isinstance(x, SupportsIndex) and not getattr(x, "ndim", 0):
            return wrap(self._order(device, as_int(x, "x")))
        source = tensor_of(*_parameters(device, x))
        along = as_axis(axis, len(source.shape))
        return wrap(gather.gather(source, along, [self._order(device, source.shape[along])]))

    def _place(self, *parameters: object) -> Device:
        return self._device or device_of(parameters)

    def _like(
        self, size: ShapeLike | None, dtype: DTypeLike | None, out: GPUArray | None
    ) -> tuple[Device, Shape, DType]:
        if isinstance(out, GPUArray):
            size, dtype = out.shape if size is None else size, out.dtype if dtype is None else dtype
        device = self._place(out)
        return device, _shape(size), _floating(dtype, device)

    def _use_up(self, shape: Shape, word: DType) -> int:
        """Return the position of the first of the stream's next words, which no other draw gets."""
        per_block = philox.BLOCK_BYTES // word.itemsize
        with self._lock:
            block = self._next_block
            self._next_block = (block + -(-math.prod(shape) // per_block)) % _PERIOD
        return block * per_block

    def _record(self, op: Op, device: Device, shape: Shape, first: int, last: Any) -> Tensor:
        counted = dispatch.reshape(dispatch.positions(device, (math.prod(shape),), 0), shape)
        return dispatch.apply(op, dispatch.apply(table.ADD, counted, first), self._key, last)

    def _compute(
        self, of: Callable[[Any, int], Any], device: Device, shape: Shape, first: int, word: DType
    ) -> Tensor:
        values = philox.map_words(of, self._key, first, math.prod(shape), word)
        return EagerTensor(device, values.reshape(shape))

    def _draw(self, formula: _Formula, device: Device, shape: Shape, dtype: DType) -> GPUArray:
        """Apply `formula` to the next words, which are as wide as `dtype`."""
        word = _WORD_OF[dtype]
        first = self._use_up(shape, word)
        if device._runtime is None:
            return wrap(self._compute(lambda x, _: formula(x, dtype), device, shape, first, word))
        words = wrap(self._record(philox.WORD[word], device, shape, first, 0))
        result: GPUArray = formula(words, dtype)
        return result

    def _offsets(self, device: Device, shape: Shape, largest: Tensor | int) -> Tensor:
        """Draw uint64 integers from 0 to `largest`."""
        widest = integer_bounds(largest)[1] if isinstance(largest, Tensor) else largest
        word = dt.uint32 if widest < 2**32 else dt.uint64
        first = self._use_up(shape, word)
        if device._runtime is not None:
            offsets = self._record(philox.UP_TO[word], device, shape, first, largest)
            return in_dtype(offsets, dt.uint64)
        if isinstance(largest, Tensor):
            limits = largest.broadcast_to(shape).to_host().ravel()
        else:
            limits = np.array([largest], dt.uint64)

        def scaled(words: Any, before: int) -> Any:
            own = limits if len(limits) == 1 else limits[before : before + len(words)]
            return philox.up_to(words, self._key, first + before, own)

        return self._compute(scaled, device, shape, first, word)

    def _gaussian(self, device: Device, shape: Shape, dtype: DType) -> GPUArray:
        # Box and Muller's method.
        return self._draw(_radius, device, shape, dtype) * self._draw(_cosine, device, shape, dtype)

    def _order(self, device: Device, count: int) -> Tensor:
        keys = self._draw(_sort_key, device, as_shape(count), dt.uint64)
        return sort.argsort(keys._tensor, 0)


def _unit(words: Any, dtype: DType) -> Any:
    digits = _DIGITS[dtype]
    return (words >> (8 * dtype.itemsize - digits)).astype(dtype) * math.ldexp(1, -digits)


def _radius(words: Any, dtype: DType) -> Any:
    # It uses every bit of its word, for the tails' sake.
    xp, share = words.__array_namespace__(), math.ldexp(1, -8 * dtype.itemsize)
    return xp.sqrt(xp.log((words.astype(dtype) + 0.5) * share) * -2)


def _cosine(words: Any, dtype: DType) -> Any:
    return words.__array_namespace__().cos(_unit(words, dtype) * math.tau)


def _sort_key(words: Any, dtype: DType) -> Any:
    return words.astype(dtype)


def default_rng(
    seed: int | Sequence[int] | GPUArray | SeedSequence | Generator | None = None,
    *,
    device: DeviceLike | None = None,
) -> Generator:
    """Return a generator. With no `seed` the operating system gives one.

    With no `device`, each draw is made on that of its parameters, or else on the current one.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and Device(device) is not seed._device:
        raise ValueError(f"{seed} cannot be moved to {device}; make one there from a seed")
    return seed


def _entropy(seed: Any) -> Any:
    if seed is None:
        return None
    # As objects, integers of any size stay exact.
    words = host_array(seed.tolist() if isinstance(seed, GPUArray) else seed, object)
    return [as_count(word, "seed") for word in words.ravel()]


def _floating(dtype: DTypeLike | None, device: Device) -> DType:
    if dtype is None or dtype is float:
        return dispatch.fit(dt.float64, device)
    if (kind := dt.as_dtype(dtype)).kind != "f":
        raise TypeError(f"dtype must be float32 or float64, got {kind}")
    return dispatch.require(kind, device)


def _parameters(device: Device, *values: Any) -> list[Any]:
    """Return Python numbers, and arrays that are on `device`."""
    if SCALAR_TYPES.issuperset(map(type, values)):
        return list(values)
    numbers = [
        as_number(each, "a parameter") if isinstance(each, np.generic) else each for each in values
    ]
    if SCALAR_TYPES.issuperset(map(type, numbers)):
        return numbers
    anchor = dispatch.full(device, (), 0, dt.bool_)
    converted = operands(wrap(anchor), *numbers)[1:]
    for each in converted:
        if isinstance(each, Tensor):
            dispatch.check_same_device("random", anchor, each)
    return [wrap(each) if isinstance(each, Tensor) else each for each in converted]


def _shape(size: ShapeLike | None, *parameters: Any) -> Shape:
    common = broadcast_shapes(*[each.shape for each in parameters if type(each) is GPUArray])
    shape = common if size is None else as_shape(size, "size")
    if common:
        check_broadcast(common, shape)
    return shape


def _real(parameter: Any, dtype: DType) -> Any:
    if not isinstance(parameter, GPUArray):
        return as_real(parameter, "a parameter")
    if parameter.dtype.kind == "c":
        raise TypeError(f"a distribution's parameters must be real, got {parameter.dtype}")
    return wrap(in_dtype(parameter._tensor, dtype))


def _holds(condition: GPUArray | bool) -> bool:
    return bool(utility.all(condition)) if isinstance(condition, GPUArray) else condition


def _interval(first: Any, end: Any, excluded: int, dtype: DType) -> tuple[Any, Any]:
    """Check two bounds. Return the lower, and the distance to the last integer, modulo 2**64."""
    first, end = _whole(first), _whole(end)
    lowest, highest = (0, 1) if dtype is dt.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not (_holds(first >= lowest) and _holds(end <= highest + excluded)):
        raise ValueError(f"integers: the bounds are out of range for {dtype}")
    if not _holds(first < end if excluded else first <= end):
        raise ValueError(f"integers: low must be {'below' if excluded else 'at most'} high")
    start, stop = (
        wrap(each._tensor.astype(dt.uint64)) if isinstance(each, GPUArray) else each % 2**64
        for each in (first, end)
    )
    pair = (start, stop - start - excluded)
    lower, distance = (x._tensor if isinstance(x, GPUArray) else x % 2**64 for x in pair)
    return lower, distance


def _whole(bound: Any) -> Any:
    if not isinstance(bound, GPUArray):
        # NumPy takes a bound such as 1e6.
        return int(bound)
    if bound.dtype.kind not in "biu":
        raise TypeError(f"integers needs integer bounds, got {bound.dtype}")
    return bound
