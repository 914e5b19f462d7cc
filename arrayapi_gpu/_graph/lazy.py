"""Tensors on kernel devices, where a call records an expression and returns."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType, PyScalar, element_bytes
from arrayapi_gpu._graph import node as nodes
from arrayapi_gpu._graph import pending, sharing, writes
from arrayapi_gpu._graph.division import DIVISIONS, by_constant
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.node import Node
from arrayapi_gpu._graph.planning.retention import is_affordable
from arrayapi_gpu._graph.tensor import READ_ONLY, Tensor
from arrayapi_gpu._indexing import BasicIndex
from arrayapi_gpu._layout import Layout, Shape, reduced_shape
from arrayapi_gpu._ops import Reduction, TypedOp, table
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime


class LazyTensor(Tensor):
    """Either a storage, which holds a `node`, or a view of the storage that is its `base`."""

    __slots__ = ("__weakref__", "_layout", "_writable", "base", "node", "runtime")

    base: "LazyTensor | None"
    runtime: KernelRuntime
    _layout: Layout
    _writable: bool

    def __init__(self, device: Device, node: Node) -> None:
        self.device, self.shape, self.dtype = device, node.shape, node.form.dtype
        self.runtime = device._runtime  # type: ignore[assignment]
        self.node, self.base = node, None
        if not node.stored:
            pending.track(self, node)

    @property
    def storage(self) -> "LazyTensor":
        return self.base or self

    @property
    def layout(self) -> Layout:
        return Layout.dense(self.shape) if self.base is None else self._layout

    @property
    def writable(self) -> bool:
        return self.base is None or self._writable

    @property
    def is_shared(self) -> bool:
        return pending.is_shared(self.storage.node)

    def read(self) -> Node:
        """Return an expression for the elements as they are now."""
        return self.node if self.base is None else nodes.viewed(self.base.node, self._layout)

    def view(self, layout: Layout, *, writable: bool = True) -> Self:
        view = object.__new__(type(self))
        view.device, view.shape, view.dtype = self.device, layout.shape, self.dtype
        view.runtime, view.base, view._layout = self.runtime, self.base or self, layout
        view._writable = writable and (self.base is None or self._writable)
        return view

    @classmethod
    def from_host(cls, device: Device, array: NDArray[Any], *, share: bool = False) -> Self:
        runtime = device._runtime
        assert runtime is not None
        if share and array.size:
            return cls._adopt(device, runtime, array)
        pending.limit_pinned_memory(runtime)
        buffer = runtime.upload(np.asarray(array, order="C"))
        return cls(device, nodes.stored(buffer, array.shape, array.dtype))

    @classmethod
    def _adopt(cls, device: Device, runtime: KernelRuntime, array: NDArray[Any]) -> Self:
        if not runtime.driver.info.shares_host_memory:
            raise ValueError(f"{device} cannot use host memory without a copy")
        node, layout = sharing.adopt(runtime, array)
        return cls(device, node).view(layout, writable=array.flags.writeable)

    @classmethod
    def empty(cls, device: Device, shape: Shape, dtype: DType) -> Self:
        assert device._runtime is not None
        pending.limit_pinned_memory(device._runtime)
        return cls(device, nodes.stored(device._runtime.allocate(shape, dtype), shape, dtype))

    @classmethod
    def full(cls, device: Device, shape: Shape, value: PyScalar, dtype: DType) -> Self:
        return cls(device, nodes.converted(nodes.constant(value, dtype), shape, dtype))

    @classmethod
    def iota(cls, device: Device, count: int, dtype: DType) -> Self:
        return cls(device, Node(nodes.iota_form(dtype), (count,)))

    def to_host(self, *, share: bool = False) -> NDArray[Any]:
        if share and 0 not in self.shape:
            return self._export()
        array = np.empty(self.shape, self.dtype)
        self.download(array)
        return array

    def download(self, array: NDArray[Any]) -> None:
        """Copy the elements into a C-contiguous array of the same shape and dtype."""
        with lock:
            if self.runtime.deferred_checks:
                self.runtime.run_deferred_checks()
            if not array.size:
                return
            source, layout = self._source()
            # Whoever reads one element tends to read the next, so a small base is stored whole.
            if not source.stored and is_affordable(source.nbytes, array.nbytes):
                pending.compute(self.runtime, [source])
            if source.stored and not layout.is_dense() and self.runtime.is_quick(array.nbytes):
                self.runtime.pick(source.value, layout, array)
                return
            if not (source.stored and layout.is_dense()):
                source, layout = nodes.viewed(source, layout), Layout.dense(self.shape)
                pending.compute(self.runtime, [source])
            self.runtime.download(source.value, layout.offset, array)

    def _source(self) -> tuple[Node, Layout]:
        """Return where the elements are, looking through the pending copy that `x[i]` makes."""
        node = (self.base or self).node
        if not node.shape and isinstance(node.form, TypedOp) and node.form.op is table.COPY:
            (view,) = node.args
            if isinstance(view.form, nodes.View) and view.form.dtype is self.dtype:
                return view.args[0], view.layout().broadcast_to(self.shape)
        return node, self.layout

    def _export(self) -> NDArray[Any]:
        if not self.runtime.driver.info.shares_host_memory:
            raise BufferError(f"the host cannot reach the memory of {self.device} without a copy")
        array = sharing.host_view(self.storage, self.layout)
        array.flags.writeable = self.writable
        return array

    def _expression(self, op: TypedOp, operands: Sequence[Any], shape: Shape) -> Node:
        args: list[Node] = []
        for operand in operands:
            if type(operand) is not LazyTensor:
                dtype = op.inputs[len(args)]
                args.append(Node(nodes.constant_form(dtype), (), (), element_bytes(operand, dtype)))
                if op.op in DIVISIONS and len(args) == 2 and dtype.kind in "iu" and operand > 0:
                    return by_constant(op, args[0], int(operand), shape)
            else:
                args.append(operand.node if operand.base is None else operand.read())
        return Node(op, shape, tuple(args))

    def apply(self, op: TypedOp, operands: Sequence[Any], shape: Shape) -> Self:
        return type(self)(self.device, self._expression(op, operands, shape))

    def update(self, op: TypedOp, operands: Sequence[Any]) -> None:
        value = self._expression(op, operands, self.shape)
        if op.dtype is not self.dtype:
            value = nodes.converted(value, self.shape, self.dtype)
        self._write(value, owned=False)

    def assign(self, value: Self | PyScalar) -> None:
        if self.base and not self.shape and (element := self.element_for_host(value)):
            self.check_writable()
            return writes.write_element(self.base, self._layout.offset, element)
        if not isinstance(value, LazyTensor):
            source = nodes.constant(value, self.dtype)
        elif value.storage is self.storage and value.layout == self.layout:
            # `x[i] += y` ends by assigning the updated view to itself.
            return self.check_writable()
        elif value.base is None and (value.shape, value.dtype) == (self.shape, self.dtype):
            return self._write(value.node, owned=True)
        else:
            source = value.read()
        return self._write(nodes.converted(source, self.shape, self.dtype), owned=False)

    def element_for_host(self, value: Self | PyScalar) -> bytes | None:
        """Return the bytes of one element, if the host knows them and can reach our memory."""
        if not self.runtime.driver.info.shares_host_memory:
            return None
        if not isinstance(value, LazyTensor):
            return element_bytes(value, self.dtype)
        node = value.storage.node
        while isinstance(node.form, TypedOp) and node.form.op is table.COPY:
            if node.form.dtype is not self.dtype:
                return None
            (node,) = node.args
        return node.value if node.form is nodes.constant_form(self.dtype) else None

    def check_writable(self) -> None:
        if self.base is not None and not self._writable:
            raise ValueError(READ_ONLY)

    def _write(self, value: Node, *, owned: bool) -> None:
        self.check_writable()
        writes.write(self.storage, self.layout, value, owned=owned)

    def astype(self, dtype: DType) -> Self:
        return type(self)(self.device, nodes.converted(self.read(), self.shape, dtype))

    def reduce(
        self, reduction: Reduction, axes: tuple[int, ...], shape: Shape, dtype: DType
    ) -> Self:
        if 0 in self.shape:
            return self.full(self.device, shape, reduction.identity(dtype), dtype)
        if all(self.shape[axis] == 1 for axis in axes):
            return self._reshaped(shape).astype(dtype)
        if reduction is table.SUM and dtype.itemsize == 8 and self._sum_fits_int32(axes, dtype):
            return self.reduce(reduction, axes, shape, dt.int32).astype(dtype)
        # With and without keepdims it is the same node, so that the two can share a pass.
        bare = reduced_shape(self.shape, axes, False)
        node = Node(nodes.reduce_form(dtype, reduction, axes), bare, (self.read(),))
        result = type(self)(self.device, node)
        return result if bare == shape else result._reshaped(shape)

    def _sum_fits_int32(self, axes: tuple[int, ...], dtype: DType) -> bool:
        """Whether a sum is exact in 32 bits, of which a vector holds twice as many."""
        if self.dtype.kind not in "biu" or dtype.kind == "c":
            return False
        largest = 1 if self.dtype.kind == "b" else 1 << 8 * self.dtype.itemsize
        return largest * math.prod(self.shape[axis] for axis in axes) < 2**31

    def _reshaped(self, shape: Shape) -> Self:
        view = self.reshape(shape)
        assert view is not None
        return view

    def roll(self, shifts: tuple[int, ...]) -> Self:
        form = nodes.roll_form(self.dtype, shifts)
        return type(self)(self.device, Node(form, self.shape, (self.read(),)))

    def select(self, index: BasicIndex) -> Self:
        return self.view(self.layout.select(index))

    def permute(self, axes: tuple[int, ...]) -> Self:
        return self.view(self.layout.permute(axes))

    def broadcast_to(self, shape: Shape) -> Self:
        return self.view(self.layout.broadcast_to(shape), writable=False)

    def windows(self, axis: int, size: int) -> Self:
        return self.view(self.layout.windows(axis, size), writable=False)

    def reshape(self, shape: Shape) -> Self | None:
        layout = self.layout.reshape(shape)
        return None if layout is None else self.view(layout)
