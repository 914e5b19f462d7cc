"""Sums of products of tensors whose axes have labels, taken two tensors at a time."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from arrayapi_gpu._graph.dispatch import apply, reshape
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.matmul import matmul, total
from arrayapi_gpu._routines.matrices import diagonal

Labels: TypeAlias = tuple[str, ...]


class _Factor(NamedTuple):
    """A tensor with a different label on each axis, and no axis of extent 1."""

    tensor: Tensor
    labels: Labels

    @property
    def extents(self) -> dict[str, int]:
        return dict(zip(self.labels, self.tensor.shape, strict=True))

    def arranged(self, *groups: Sequence[str]) -> Tensor:
        """Return the tensor with an axis for each group of labels. Those it lacks count as 1."""
        extents = self.extents
        order = [self.labels.index(each) for group in groups for each in group if each in extents]
        shape = tuple(math.prod(extents.get(each, 1) for each in group) for group in groups)
        return reshape(self.tensor.permute(tuple(order)), shape)


def contract(tensors: Sequence[Tensor], inputs: Sequence[Labels], output: Labels) -> Tensor:
    """Multiply tensors of one dtype, and sum over the labels that `output` lacks."""
    factors = list(map(_factor, tensors, inputs))
    if len(factors) == 1 and set(factors[0].labels) <= set(output) < set(inputs[0]):
        # A sum is a new array even if it has one term.
        return factors[0].arranged(*zip(output)).astype(tensors[0].dtype)
    factors = [_summed(each, _needed(factors, output, at)) for at, each in enumerate(factors)]
    while len(factors) > 1:
        pairs = itertools.combinations(range(len(factors)), 2)
        first, second = min(pairs, key=lambda pair: _badness(factors, output, *pair))
        needed = _needed(factors, output, first, second)
        factors[first] = _product(factors[first], factors[second], needed)
        del factors[second]
    return factors[0].arranged(*zip(output))


def _factor(tensor: Tensor, labels: Labels) -> _Factor:
    names = [label for label, extent in zip(labels, tensor.shape, strict=True) if extent != 1]
    tensor = reshape(tensor, tuple(extent for extent in tensor.shape if extent != 1))
    while repeated := next((label for label in names if names.count(label) > 1), None):
        pair = [axis for axis, label in enumerate(names) if label == repeated][:2]
        others = [axis for axis in range(len(names)) if axis not in pair]
        tensor = diagonal(tensor.permute((*others, *pair)), 0)
        names = [*(names[axis] for axis in others), repeated]
    return _Factor(tensor, tuple(names))


def _needed(factors: Sequence[_Factor], output: Labels, *apart_from: int) -> set[str]:
    return set(output).union(*(x.labels for at, x in enumerate(factors) if at not in apart_from))


def _badness(factors: Sequence[_Factor], output: Labels, *pair: int) -> tuple[bool, int, int]:
    """Put outer products last. Otherwise prefer the pair that shrinks most, then the cheapest."""
    left, right = (factors[at].extents for at in pair)
    extents, needed = left | right, _needed(factors, output, *pair)
    size = math.prod(extent for label, extent in extents.items() if label in needed)
    growth = size - math.prod(left.values()) - math.prod(right.values())
    return left.keys().isdisjoint(right), growth, math.prod(extents.values())


def _summed(factor: _Factor, needed: Collection[str]) -> _Factor:
    tensor, labels = factor
    if axes := tuple(axis for axis, label in enumerate(labels) if label not in needed):
        tensor = total(tensor, axes)
    return _Factor(tensor, tuple(label for label in labels if label in needed))


def _product(left: _Factor, right: _Factor, needed: Collection[str]) -> _Factor:
    extents = left.extents | right.extents
    shared = [label for label in left.labels if label in right.labels]
    batch = [label for label in shared if label in needed]
    inner = [label for label in shared if label not in needed]
    rows, columns = ([label for label in x.labels if label not in shared] for x in (left, right))
    # Unless both sides' elements are used many times, a fused sum is best, and needs no copies.
    if inner and ((rows and columns) or not isinstance(left.tensor, LazyTensor)):
        stack, labels = list(zip(batch)), (*batch, *rows, *columns)
        product = matmul(left.arranged(*stack, rows, inner), right.arranged(*stack, inner, columns))
        return _Factor(reshape(product, tuple(extents[label] for label in labels)), labels)
    larger, smaller = sorted((left.labels, right.labels), key=len, reverse=True)
    labels = tuple(dict.fromkeys(larger + smaller))
    terms = apply(table.MULTIPLY, left.arranged(*zip(labels)), right.arranged(*zip(labels)))
    return _summed(_Factor(terms, labels), needed)
