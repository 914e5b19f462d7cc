"""One example of one check: drawing arguments, making the call, and judging what comes back.

Dtypes in checks are NumPy's, and sets of them are strings of NumPy's kind codes.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike, NDArray

from arrayapi_gpu import testing
from arrayapi_gpu.testing import FILLS, LAYOUTS, Fill, Layout
from conformance.target import Target

T = TypeVar("T")
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

ANY, NUMERIC, REAL, FLOATING, INTEGER = "fiubc", "fiuc", "fiu", "fc", "iu"
FINITE: tuple[Fill, ...] = ("small", "ordinary")
WRITABLE = tuple(layout for layout in LAYOUTS if layout != "broadcast")
# An argument that is left out of the call, so that its default is tested.
OMIT: Any = object()


@dataclass(frozen=True, eq=False)
class Operand:
    """An array of the namespace, the array that it is a view of, and NumPy's copy of its values."""

    array: Any
    base: Any
    model: NDArray[Any]
    layout: Layout
    sample: testing.Sample | None = None

    @property
    def shape(self) -> Shape:
        return self.model.shape

    @property
    def ndim(self) -> int:
        return self.model.ndim

    @property
    def dtype(self) -> DType:
        return self.model.dtype

    def __repr__(self) -> str:
        if self.sample:
            return repr(self.sample)
        shown = np.array2string(self.model.ravel(), threshold=12, separator=", ")
        return f"<{self.layout} {self.dtype} {self.shape} {shown}>"


def widen(values: Any) -> NDArray[Any]:
    """Convert floats to the platform's highest precision, for computing a reference."""
    array = np.asarray(values)
    return array.astype(np.result_type(array, np.longdouble)) if array.dtype.kind in "fc" else array


def epsilon(dtype: DType) -> float:
    return float(np.finfo(dtype).eps) if dtype.kind in "fc" else 0.0


def promotes(first: DType, second: DType) -> bool:
    """Tell whether the standard defines the promotion of two dtypes."""
    kinds = {first.kind, second.kind, np.result_type(first, second).kind}
    return any(kinds <= set(family) for family in ("b", INTEGER, FLOATING))


def _substitute(value: Any, leaf: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _substitute(each, leaf) for key, each in value.items() if each is not OMIT}
    if isinstance(value, tuple | list):
        return type(value)(_substitute(each, leaf) for each in value if each is not OMIT)
    return leaf(value)


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | list):
        for each in value:
            yield from _arrays_in(each)
    elif hasattr(value, "device"):
        yield value


class Trial:
    """What a check is given: the name of the function under test, and ways to draw and to call."""

    def __init__(self, target: Target, name: str, data: st.DataObject) -> None:
        self.target, self.name, self.draw = target, name, data.draw
        self.xp, self.device = target.xp, target.device
        self.function_name = name.split()[0]
        self.short_name = self.function_name.rpartition(".")[2]
        self.index_dtype = target.defaults["indexing"]
        self._call: tuple[str, Any, Any] | None = None

    def last_call(self) -> str | None:
        """Show the latest call, on one line."""
        if self._call is None:
            return None
        name, args, options = self._call
        shown = [*map(repr, args), *(f"{key}={value!r}" for key, value in options.items())]
        return " ".join(f"{name}({', '.join(shown)})".split())

    def pick(self, *options: T) -> T:
        return options[self.draw(st.sampled_from(range(len(options))))]

    def flag(self) -> Any:
        return self.pick(OMIT, True, False)

    def integer(self, low: int, high: int) -> int:
        return self.draw(st.integers(low, high))

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.integer(0, 999))

    def dtype(self, kinds: str = ANY, *, partner: DType | None = None) -> DType:
        """Draw a dtype of the device; one that promotes with `partner`, most often itself."""
        found = [each for kind in kinds for each in self.target.dtypes if each.kind == kind]
        if partner is None:
            # Kinds first, or the many integer dtypes would crowd out the rest.
            kind = self.pick(*(each for each in kinds if any(d.kind == each for d in found)))
            return self.pick(*(each for each in found if each.kind == kind))
        found = [each for each in found if promotes(each, partner)]
        found = [each for each in found if np.result_type(each, partner) in self.target.dtypes]
        return self.pick(partner, self.pick(*found))

    def extent(self, min_side: int = 0, max_side: int = 2**17) -> int:
        return self.draw(testing.extents(min_side=min_side, max_side=max_side))

    def shape(self, **bounds: int) -> Shape:
        return self.draw(testing.shapes(**bounds))

    def broadcastable(self, shape: Shape) -> Shape:
        """Draw a shape that broadcasts to `shape`."""
        kept = shape[self.pick(0, 0, *range(len(shape) + 1)) :]
        return tuple(self.pick(side, side, 1) for side in kept)

    def axis(self, ndim: int) -> int:
        return self.integer(-ndim, ndim - 1)

    def axes(self, ndim: int, min_count: int = 0) -> Shape:
        """Draw distinct axes in any order, some counted from the end."""
        chosen = self.draw(st.permutations(range(ndim)))[: self.integer(min_count, ndim)]
        return tuple(self.pick(axis, axis - ndim) for axis in chosen)

    def any_axes(self, ndim: int) -> Any:
        """Draw an `axis` argument in any of its forms."""
        return self.pick(OMIT, None, self.axes(ndim), *[self.axis(ndim)] * 2 if ndim else ())

    def scalar(self, dtype: DType) -> Any:
        """Draw a Python scalar that may be mixed with arrays of `dtype`."""
        floats = [2.0, 0.5, -1.25, 0.0, 3, -1]
        if dtype.kind in "fc":
            return self.pick(*floats, *[1.5 - 2j, 1j] * 2 if dtype.kind == "c" else ())
        return self.pick(*testing.edge_values(dtype).tolist())

    def array(
        self,
        dtype: DType | str = ANY,
        shape: Shape | None = None,
        *,
        fills: Sequence[Fill] = FILLS,
        layouts: Sequence[Layout] = LAYOUTS,
        **bounds: int,
    ) -> Operand:
        """Draw an operand of this dtype or one of these kinds, and of this shape or any."""
        name = (self.dtype(dtype) if isinstance(dtype, str) else dtype).name
        shape = self.shape(**bounds) if shape is None else shape
        sample = self.draw(testing.samples(name, shape, layouts=layouts, fills=fills))
        return self._place(sample.values(), sample.layout, sample)

    def holding(self, values: ArrayLike, dtype: DType | None = None) -> Operand:
        """Draw a layout for these values."""
        model, layout = np.array(values, dtype), self.pick(*WRITABLE)
        return self._place(model, layout)

    def indices(self, shape: Shape, extent: int, dtype: DType | None = None) -> Operand:
        """Draw positions along an axis, of any integer dtype, negative if it has a sign."""
        dtype = self.dtype(INTEGER) if dtype is None else dtype
        low, high = max(-extent, np.iinfo(dtype).min), min(extent, np.iinfo(dtype).max + 1)
        return self.holding(self.rng().integers(low, max(high, 1), shape), dtype)

    def _place(
        self, model: NDArray[Any], layout: Layout, sample: testing.Sample | None = None
    ) -> Operand:
        base = self.xp.asarray(testing.backing(model, layout), device=self.device)
        array = testing.view(self.xp, base, layout, model.shape)
        return Operand(array, base, model, layout, sample)

    def call(self, *args: Any, **options: Any) -> "Result":
        """Call the function that the check is named for."""
        return self.apply(operator.attrgetter(self.function_name)(self.xp), *args, **options)

    def apply(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> "Result":
        """Call `function`; check that results are on the device and that operands are unchanged."""
        operands: list[Operand] = []
        value = self._invoke(function, args, options, operands)
        for array in _arrays_in(value):
            testing.assert_device(array, self.device)
            # A lazy array must be computed before its inputs can be found unharmed.
            if self.target.is_ours:
                self.xp.synchronize(array)
        for operand in operands:
            self.expect_holds(operand, operand.model, "an input changed")
        return Result(self, value, args, options)

    def mutate(self, function: Callable[..., Any], x: Operand, *args: Any) -> Any:
        """Call a function that writes to `x`. Check its effect with `expect_holds`."""
        return self._invoke(function, (x, *args), {}, [])

    def _invoke(
        self, function: Callable[..., Any], args: Any, options: Any, operands: list[Operand]
    ) -> Any:
        def theirs(value: Any) -> Any:
            if isinstance(value, Operand):
                operands.append(value)
                return value.array
            return self.target.from_model(value) if isinstance(value, np.dtype) else value

        args, options = _substitute([args, options], lambda value: value)
        self._call = getattr(function, "__name__", self.name), args, options
        return function(*_substitute(args, theirs), **_substitute(options, theirs))

    def expect_holds(self, x: Operand, values: NDArray[Any], complaint: str) -> None:
        """Check an operand's values and, where it is known to be a view, the memory around them."""
        try:
            if self.target.is_ours:
                testing.assert_equal(x.base, testing.backing(values, x.layout))
            else:
                testing.assert_equal(x.array, values)
        except AssertionError as error:
            raise AssertionError(f"{complaint}: {error}") from None

    def expect(
        self, actual: Any, expected: Any, dtype: DType | None = None, **tolerance: Any
    ) -> None:
        """Compare an array, or a tuple of them, with NumPy values rounded to `dtype`."""
        if isinstance(expected, tuple):
            assert isinstance(actual, tuple), f"got a {type(actual).__name__}, expected a tuple"
            assert len(actual) == len(expected), f"{len(actual)} arrays, expected {len(expected)}"
            for pair in zip(actual, expected, strict=True):
                self.expect(*pair, dtype=dtype, **tolerance)
            return
        expected = np.asarray(expected)
        expected = expected if dtype is None else expected.astype(dtype)
        self.expect_form(actual, expected.shape, expected.dtype)
        testing.assert_close(actual, expected, **{"ulps": 0, **tolerance})

    def expect_form(self, actual: Any, shape: Shape, dtype: DType) -> None:
        testing.assert_shape(actual, shape)
        testing.assert_dtype(actual, self.target.from_model(dtype))

    def expect_error(self, kind: type[Exception], attempt: Callable[[], object]) -> None:
        try:
            attempt()
        except kind as error:
            if isinstance(error, AssertionError | AttributeError):
                raise
        else:
            raise AssertionError(f"no {kind.__name__} was raised")


@dataclass(frozen=True)
class Result:
    """What a call returned, and the arguments to give to a reference."""

    trial: Trial
    value: Any
    args: tuple[Any, ...]
    options: dict[str, Any]

    def reference(self, function: Callable[..., Any] | None = None, *, wide: bool = False) -> Any:
        """Make the same call on NumPy arrays, to NumPy's function of the same name by default."""

        def model(value: Any) -> Any:
            if isinstance(value, Operand):
                return widen(value.model) if wide else value.model
            return value

        function = function or operator.attrgetter(self.trial.function_name)(np)
        args, options = _substitute([self.args, {**self.options, "device": OMIT}], model)
        return function(*args, **options)

    def matches(
        self,
        function: Callable[..., Any] | None = None,
        *,
        dtype: DType | None = None,
        wide: bool = False,
        **tolerance: Any,
    ) -> None:
        self.trial.expect(self.value, self.reference(function, wide=wide), dtype, **tolerance)

    def fields(self, *names: str) -> list[NDArray[Any]]:
        """Check that the result is a named tuple with these fields, and fetch them."""
        assert len(self.value) == len(names), f"{len(self.value)} fields, expected {names}"
        arrays = [testing.to_numpy(each) for each in self.value]
        for name, array in zip(names, arrays, strict=True):
            testing.assert_equal(getattr(self.value, name), array)
        return arrays
