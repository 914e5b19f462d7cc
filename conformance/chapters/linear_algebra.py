"""The linear algebra functions of the main namespace."""

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from conformance.chapters.statistical import is_whole
from conformance.checks import Chapter
from conformance.trial import (
    FINITE,
    FLOATING,
    NUMERIC,
    OMIT,
    Operand,
    Result,
    Shape,
    Trial,
    epsilon,
)

CHAPTER = Chapter("linear_algebra")
check = CHAPTER.check


def pair(t: Trial, first: Shape, second: Shape, kinds: str = NUMERIC) -> tuple[Operand, Operand]:
    dtype, fills = t.dtype(kinds), [t.pick(*FINITE)]
    other = t.dtype(kinds, partner=dtype)
    return t.array(dtype, first, fills=fills), t.array(other, second, fills=fills)


def factors(t: Trial) -> tuple[Operand, Operand]:
    """Draw the operands of a matrix product: vectors, matrices or stacks of them."""
    batch = t.shape(max_dims=2, max_size=8)
    rows, inner, columns = t.shape(min_dims=3, max_dims=3, max_size=2**18)
    first = t.pick(*[(*t.broadcastable(batch), rows, inner)] * 3, (inner,))
    return pair(t, first, t.pick(*[(*t.broadcastable(batch), inner, columns)] * 3, (inner,)))


def expect_product(result: Result, function: Callable[..., Any]) -> None:
    """Compare sums of products: exactly if they are whole, or else within any order's error."""
    dtype, atol = np.result_type(*(x.dtype for x in result.args)), 0
    wide = np.result_type(dtype, np.float64) if dtype.kind in FLOATING else dtype

    def of(change: Callable[[Any], Any]) -> Any:
        return result.reference(lambda a, b, **how: function(change(a), change(b), **how))

    if not is_whole(*result.args):
        atol = 2 * epsilon(dtype) * (of(lambda a: np.ones(a.shape)) + 2) * of(np.abs)
    result.trial.expect(result.value, of(lambda a: a.astype(wide)), dtype, atol=atol)


@check("matmul")
def matmul(t: Trial) -> None:
    expect_product(t.call(*factors(t)), np.matmul)


@check("matmul of mismatched shapes", max_examples=5)
def mismatched(t: Trial) -> None:
    shapes: list[Any] = [((2, 3), (2, 3)), ((3,), (4,)), ((), (3,)), ((3, 1), (4, 3))]
    operands = pair(t, *t.pick(*shapes))
    t.expect_error(Exception, lambda: t.call(*operands))


@check("matrix_transpose")
def matrix_transpose(t: Trial) -> None:
    t.call(t.array(min_dims=2)).matches()


@check("tensordot")
def tensordot(t: Trial) -> None:
    shared = t.shape(max_dims=3, max_size=257)
    first, second = (t.shape(max_dims=2, max_size=33) for _ in range(2))
    shapes = [(*first, *shared), (*shared, *second)]
    axes: Any = OMIT if len(shared) == 2 else len(shared)
    if t.pick(False, True):
        axes = []
        for side, start in enumerate((len(first), 0)):
            order = t.draw(st.permutations(range(len(shapes[side]))))
            shapes[side] = tuple(shapes[side][axis] for axis in order)
            axes.append(
                [order.index(start + i) - t.pick(0, len(order)) for i in range(len(shared))]
            )
        axes = tuple(axes)
    expect_product(t.call(*pair(t, shapes[0], shapes[1]), axes=axes), np.tensordot)


@check("vecdot")
def vecdot(t: Trial) -> None:
    shape = t.shape(min_dims=1)
    axis = t.integer(-len(shape), -1)
    other = list(t.broadcastable(shape[:axis]) + shape[axis:])
    operands = pair(t, *t.pick((shape, tuple(other)), (tuple(other), shape)), kinds=FLOATING)
    expect_product(t.call(*operands, axis=OMIT if axis == -1 else axis), np.vecdot)
