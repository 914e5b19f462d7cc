"""Reducing an expression graph to a hashable key, which is all that the planner sees."""

import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.node import Form, Node, iota_form
from arrayapi_gpu._layout import Shape

ESCAPES, PASSED_OVER = 1, 2


class Key(NamedTuple):
    """A graph without its buffers and scalars. Nodes are numbered from the roots down."""

    roots: int
    forms: tuple[Form, ...]
    shapes: tuple[Shape, ...]
    # The numbers of each node's arguments, one node after another.
    edges: tuple[int, ...]
    flags: tuple[int, ...]
    # The nodes' numbers, in the order that the program made them.
    order: tuple[int, ...]


def snapshot(roots: Sequence[Node]) -> tuple[Key, list[Node]]:
    """Describe the graph under `roots`, which must be distinct, and list its nodes."""
    nodes, edges, outside = survey(roots)
    count, forms, shapes, flags, serials = len(roots), [], [], [], []
    for number, node in enumerate(nodes):
        forms.append(node.form)
        shapes.append(node.shape)
        serials.append(node.serial)
        inner = node.args and number >= count
        flags.append((outside[number] > 0) + PASSED_OVER * node.passed_over if inner else 0)
    order = sorted(range(len(nodes)), key=serials.__getitem__)
    fields = count, tuple(forms), tuple(shapes), tuple(edges), tuple(flags), tuple(order)
    return tuple.__new__(Key, fields), nodes


def survey(roots: Sequence[Node]) -> tuple[list[Node], list[int], list[int]]:
    """Return the nodes, the edges, and how often each node is referred to from elsewhere.

    A node *escapes* if an array or another expression still refers to it. Reference counts
    tell that at no cost to recording. A stray reference can only cause a needless store.
    """
    nodes, edges = _number(roots)
    outside = [count - _OWN_REFERENCES for count in map(sys.getrefcount, nodes)]
    for number in edges:
        outside[number] -= 1
    return nodes, edges, outside


def has_no_readers(owner: Any, exempt: Node | None) -> bool:
    """Whether surely nothing but `exempt` reads the node of `owner`. It saves a search."""
    if _references(owner) == _OWNED_REFERENCES:
        return True
    if exempt is None:
        return False
    nodes, _, outside = survey([exempt])
    counts = dict(zip(nodes[1:], outside[1:], strict=True))
    return counts.get(owner.node) == 1 and not any(n for node, n in counts.items() if node.args)


def _references(owner: Any) -> int:
    return sys.getrefcount(owner.node)


def _number(roots: Sequence[Node]) -> tuple[list[Node], list[int]]:
    nodes, edges = list(roots), []
    numbers = {nodes[0]: 0} if len(nodes) == 1 else {node: n for n, node in enumerate(nodes)}
    count = len(nodes)
    for node in nodes:
        for arg in node.args:
            edges.append(number := numbers.setdefault(arg, count))
            if number == count:
                nodes.append(arg)
                count += 1
    return nodes, edges


# The counts for a node that only a list, or an owner, holds. They depend on the Python version.
_OWN_REFERENCES = max(map(sys.getrefcount, [Node(iota_form(dt.int64), ())]))
_OWNED_REFERENCES = _references(SimpleNamespace(node=Node(iota_form(dt.int64), ())))
