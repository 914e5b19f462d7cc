"""Hypothesis strategies that aim at the sizes and layouts on which kernels go wrong."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from arrayapi_gpu.testing._samples import FILLS, LAYOUTS, Fill, Layout, Sample

T = TypeVar("T")
OneOrDrawn: TypeAlias = T | SearchStrategy[T]

# Hypothesis tries the first of each choice first, and shrinks towards it.
_TINY = (3, 1, 2, 4, 5, 7, 0)
# A vector has 16 lanes; tiles, work-groups and their multiples are greater powers of two.
_VECTOR_EDGES = (15, 16, 17, 8, 31, 32, 33, 47, 63, 64, 65)
_GROUP_EDGES = tuple(2**power + by for power in (7, 8, 9, 10, 11, 12, 16) for by in (-1, 0, 1))
_PRIMES = (97, 251, 1009, 4099, 10_007, 100_003)
_MAX_SIZE = 2**17


def _strategy(value: OneOrDrawn[T]) -> SearchStrategy[T]:
    return value if isinstance(value, SearchStrategy) else st.just(value)


def devices(xp: Any, /) -> SearchStrategy[Any]:
    """Draw a device of namespace `xp`."""
    return st.sampled_from(list(xp.__array_namespace_info__().devices()))


def dtypes(
    xp: Any, /, *, kind: str | tuple[str, ...] | None = None, device: Any = None
) -> SearchStrategy[Any]:
    """Draw a dtype of `xp` that `device` supports. `kind` is as for `isdtype`."""
    found = xp.__array_namespace_info__().dtypes(device=device, kind=kind)
    return st.sampled_from(list(found.values()))


def extents(*, min_side: int = 0, max_side: int = _MAX_SIZE) -> SearchStrategy[int]:
    """Draw an axis's length: tiny, around a vector's, tile's or work-group's edge, or a prime."""
    if not 0 <= min_side <= max_side:
        raise ValueError(f"need 0 <= min_side <= max_side, got {min_side} and {max_side}")
    groups = [
        [side for side in group if min_side <= side <= max_side]
        for group in (_TINY, _VECTOR_EDGES, _GROUP_EDGES + _PRIMES)
    ]
    choices = [st.sampled_from(group) for group in groups if group]
    return st.one_of(choices) if choices else st.integers(min_side, max_side)


@st.composite
def _shapes(draw: st.DrawFn, dims: Sequence[int], min_side: int, max_size: int) -> tuple[int, ...]:
    sides = []
    for left in reversed(range(draw(st.sampled_from(dims)))):
        room = max_size // max(min_side, 1) ** left
        sides.append(draw(extents(min_side=min_side, max_side=room)))
        max_size //= max(sides[-1], 1)
    # The first side had the most room.
    return tuple(draw(st.permutations(sides)))


def shapes(
    *, min_dims: int = 0, max_dims: int = 4, min_side: int = 0, max_size: int = _MAX_SIZE
) -> SearchStrategy[tuple[int, ...]]:
    """Draw a shape of `extents` with at most `max_size` elements. It may be 0-d or empty."""
    dims = [n for n in range(min_dims, max_dims + 1) if max(min_side, 1) ** n <= max_size]
    if not dims or min_dims < 0:
        raise ValueError(
            f"no shape has {min_dims} to {max_dims} axes, sides of at least {min_side} "
            f"and at most {max_size} elements"
        )
    # Twice as many vectors and matrices as anything else.
    return _shapes([n for n in dims if n in (1, 2)] + dims, min_side, max_size)


def samples(
    dtype: OneOrDrawn[str],
    shape: OneOrDrawn[tuple[int, ...]] | None = None,
    *,
    layouts: Sequence[Layout] = LAYOUTS,
    fills: Sequence[Fill] = FILLS,
) -> SearchStrategy[Sample]:
    """Draw a `Sample` of the dtype with this name. The shape is from `shapes` by default."""
    return st.builds(
        Sample,
        _strategy(dtype),
        shapes() if shape is None else _strategy(shape),
        st.sampled_from(layouts),
        st.sampled_from(fills),
        st.integers(0, 999),
    )


def arrays(
    xp: Any,
    /,
    dtype: Any = None,
    shape: OneOrDrawn[tuple[int, ...]] | None = None,
    *,
    device: Any = None,
    layouts: Sequence[Layout] = LAYOUTS,
    fills: Sequence[Fill] = FILLS,
) -> SearchStrategy[Any]:
    """Draw an array of namespace `xp`, most often a view.

    `dtype`, `shape` and `device` are each a value or a strategy. By default the dtype is any that
    the device supports, the shape is from `shapes`, and the device is the namespace's default.
    """

    def on(place: Any) -> SearchStrategy[Any]:
        supported = xp.__array_namespace_info__().dtypes(device=place)

        def name_of(wanted: Any) -> str:
            for name, each in supported.items():
                if each == wanted:
                    return str(name)
            raise ValueError(f"{wanted} is not among the device's dtypes: {', '.join(supported)}")

        names = (dtypes(xp, device=place) if dtype is None else _strategy(dtype)).map(name_of)
        recipes = samples(names, shape, layouts=layouts, fills=fills)
        return recipes.map(lambda sample: sample.build(xp, device=place))

    return _strategy(device).flatmap(on)
