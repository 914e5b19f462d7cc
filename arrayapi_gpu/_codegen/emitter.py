"""The part of writing OpenCL C that both schedules share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import ClassVar

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import library
from arrayapi_gpu._codegen.schedule import KERNEL_NAME
from arrayapi_gpu._codegen.writer import Writer
from arrayapi_gpu._ops import table
from arrayapi_gpu._ops.op import resolve


class Emitter(Writer, ABC):
    """Writes one kernel. A subclass decides how loops and memory map to the hardware."""

    attributes: ClassVar[str] = ""

    def __init__(self, kernel: ir.Kernel, own_sizes: tuple[str, ...]) -> None:
        super().__init__()
        self.kernel = kernel
        self.own_sizes = own_sizes
        # Each loop that folds, by its last accumulator.
        self.folding: dict[ir.Accumulator, ir.Loop] = {}

    @abstractmethod
    def emit_grid(self) -> None:
        """Emit the kernel's body for the points that this work-item owns."""

    @abstractmethod
    def emit_lane_loop(self, loop: ir.Loop) -> None: ...

    @abstractmethod
    def emit_serial_loop(self, loop: ir.Loop) -> None: ...

    @abstractmethod
    def emit_store(self, store: ir.Store, source: str) -> None: ...

    @abstractmethod
    def emit_combine(self, accumulator: ir.Accumulator) -> None:
        """Leave the fold of all lanes' shares in every lane."""

    @abstractmethod
    def load(self, load: ir.Load, part: int) -> str:
        """Read a real value, or the real (0) or imaginary (1) part of a complex one."""

    def position(self, position: ir.Position) -> str:
        return f"({self.type(position.dtype)})({self.index(position.index)})"

    def in_live_lanes(self, accumulator: ir.Accumulator, source: str) -> str:
        """Name a value that is `source`, but leaves the accumulator as it is in idle lanes."""
        return source

    def source(self) -> str:
        return library.with_helpers(self.code(), self.width)

    def code(self) -> str:
        """Write the kernel and its types, but not the helpers that it calls."""
        kernel = self.kernel
        self.line(f"typedef {self.expand('$S', kernel.index_dtype)} index_t;")
        self.line(
            f"typedef struct {{ index_t {', '.join(kernel.sizes + self.own_sizes)}; }} Sizes;"
        )
        parameters = [
            self.expand(f"global {'' if each.written else 'const '}$S *restrict ", each.dtype)
            + each.name
            for each in kernel.pointers
        ]
        parameters.append("const Sizes size")
        if kernel.scalars:
            with self.block("typedef struct", "} Scalars;"):
                for each in kernel.scalars:
                    count = f"[{each.turns}]" * bool(each.turns) + "[2]" * (each.dtype.kind == "c")
                    self.line(f"{self.expand('$S', each.dtype)} {each.name}{count};")
            parameters.append("const Scalars scalar")
        listed = ",".join(f"\n        {parameter}" for parameter in parameters)
        with self.block(f"\nkernel {self.attributes}void {KERNEL_NAME}({listed})"):
            self.emit_grid()
        return "\n".join(self.lines)

    def emit_all(self, statements: Iterable[ir.Statement]) -> None:
        for statement in statements:
            self.emit(statement)

    def emit(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Apply(name, op, operands):
                self.define(name, op.dtype, self.apply(op, *operands))
            case ir.Cast(name, dtype, source, source_dtype):
                self.define(name, dtype, self.cast(source, source_dtype, dtype))
            case ir.Load(name, dtype):
                self.define(name, dtype, self.from_memory(dtype, lambda p: self.load(statement, p)))
            case ir.Scalar(name, dtype, turns):
                field = f"($R)scalar.{name}" + "[turn]" * bool(turns) + "[{}]" * (dtype.kind == "c")
                value = self.from_memory(dtype, lambda p: self.expand(field.format(p), dtype))
                self.define(name, dtype, value)
            case ir.Position(name, dtype):
                self.define(name, dtype, self.position(statement))
            case ir.Wrap(name, index, extent):
                self.line(f"index_t {name} = {self.index(index)};")
                self.line(f"if ({name} >= {self.size(extent)}) {name} -= {self.size(extent)};")
            case ir.Store(source, dtype):
                self.emit_store(statement, self.to_memory(source, dtype))
            case ir.Accumulate(accumulator, source):
                self.emit_accumulate(accumulator, source)
            case ir.Loop():
                self.emit_loop(statement)
            case ir.Repeat():
                self.emit_repeat(statement)

    def emit_repeat(
        self, repeat: ir.Repeat, around: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        """Emit a rolled loop, with all but its header inside `around`."""
        with around():
            for each in repeat.carried:
                self.line(f"{self.type(each.dtype)} {each.name} = {each.first};")
        header = f"for (index_t turn = 0; turn < {self.size(repeat.turns)}; turn++)"
        with self.block(header), around():
            self.emit_all(repeat.body)
            for each in repeat.carried:
                self.line(f"{each.name} = {each.next};")

    def emit_loop(self, loop: ir.Loop) -> None:
        for each in loop.accumulators:
            start = self.identity(each)
            self.line(f"{self.type(each.op.dtype)} {each.name} = {start};")
            if _sums_in_blocks(each):
                self.line(f"{self.type(each.op.dtype)} {each.name}_blocks = {start};")
        if loop.accumulators:
            self.folding[loop.accumulators[-1]] = loop
        if self.counts_terms(loop):
            self.line(f"uint {loop.variable}_terms = 0;")
        self.emit_turns(loop)
        for each in loop.accumulators:
            if _sums_in_blocks(each):
                self.line(f"{each.name} = {self.apply(each.op, each.name + '_blocks', each.name)};")
            if each.over_lanes:
                merging = (each.reduction.of_shares or each.reduction).op
                self.emit_combine(replace(each, op=resolve(merging, each.op.inputs)))

    def emit_turns(self, loop: ir.Loop) -> None:
        if loop.kind is ir.LoopKind.SERIAL:
            self.emit_serial_loop(loop)
        else:
            self.emit_lane_loop(loop)

    def counts_terms(self, loop: ir.Loop) -> bool:
        return any(map(_sums_in_blocks, loop.accumulators))

    def emit_accumulate(self, accumulator: ir.Accumulator, source: str) -> None:
        name, op = accumulator.name, accumulator.op
        if accumulator.over_lanes:
            source = self.in_live_lanes(accumulator, source)
        self.line(f"{name} = {self.apply(op, name, source)};")
        if (loop := self.folding.get(accumulator)) and self.counts_terms(loop):
            self.emit_after_terms(loop)

    def emit_after_terms(self, loop: ir.Loop) -> None:
        """Start fresh partial sums every so often, which keeps rounding errors small."""
        with self.block(f"if (RARELY(++{loop.variable}_terms % {ir.BRIEF_FOLD} == 0))"):
            for each in filter(_sums_in_blocks, loop.accumulators):
                name, op = each.name, each.op
                self.line(f"{name}_blocks = {self.apply(op, name + '_blocks', name)};")
                self.line(f"{name} = {self.constant(0, op.dtype)};")

    def emit_unravel(self, flat: str, axes: tuple[tuple[str, ir.Size], ...]) -> None:
        """Define the variables of `axes` from their C-order position, consuming `flat`."""
        for variable, extent in reversed(axes[1:]):
            self.line(f"const index_t {variable} = {flat} % {self.size(extent)};")
            self.line(f"{flat} /= {self.size(extent)};")
        if axes:
            self.line(f"const index_t {axes[0][0]} = {flat};")

    def identity(self, accumulator: ir.Accumulator) -> str:
        dtype = accumulator.op.dtype
        return self.constant(accumulator.reduction.identity(dtype), dtype)

    def bounds(self, loop: ir.Loop) -> tuple[str, str]:
        if loop.chunk is None:
            return "0", self.size(loop.extent)
        chunk = self.size(loop.chunk)
        return (
            f"{ir.PART} * {chunk}",
            f"LESSER(({ir.PART} + 1) * {chunk}, {self.size(loop.extent)})",
        )

    def size(self, size: ir.Size) -> str:
        return f"size.{size}" if isinstance(size, str) else str(size)

    def index(self, index: ir.Index) -> str:
        terms = [name if step == 1 else f"{name} * {self.size(step)}" for name, step in index.steps]
        if index.start != 0 or not terms:
            terms.insert(0, self.size(index.start))
        return " + ".join(terms) + f" {index.nudge:+}" * bool(index.nudge)

    def address(self, access: ir.Load | ir.Store, part: int = 0) -> str:
        index = self.index(access.index)
        if access.dtype.kind == "c":
            return f"{access.pointer} + 2 * ({index})" + " + 1" * part
        return f"{access.pointer} + ({index})"


def _sums_in_blocks(accumulator: ir.Accumulator) -> bool:
    floating = accumulator.op.dtype.kind in "fc"
    return accumulator.reduction is table.SUM and floating and not accumulator.brief
