"""Writing a translated kernel out as OpenCL C."""

import copy
import math
import re

from arrayapi_gpu._codegen import library
from arrayapi_gpu._codegen.writer import Writer
from arrayapi_gpu._dtypes import uint32
from arrayapi_gpu._kernels import lockstep, reports
from arrayapi_gpu._kernels.geometry import Padding
from arrayapi_gpu._kernels.memory import Array, stored_length, zero_fill
from arrayapi_gpu._kernels.parameters import Parameters
from arrayapi_gpu._kernels.statements import (
    ALWAYS,
    FAILED,
    RETURNED,
    Assign,
    Barrier,
    Block,
    Effect,
    If,
    Jump,
    Loop,
    Statement,
    branches,
    escapes,
    has_barrier,
    simplified,
    walk,
)
from arrayapi_gpu._kernels.translation import Translation
from arrayapi_gpu.backends import DeviceInfo

_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
_INT64_ATOMICS = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"

# PoCL vectorizes a guarded kernel only if it can tell the groups that have no padding.
_IS_PADDING = """#ifdef POCL_DEVICE_ADDRESS_BITS
#define IS_PADDING(d, n) ((get_group_id(d) + 1) * get_local_size(d) > n && get_global_id(d) >= n)
#else
#define IS_PADDING(d, n) (get_global_id(d) >= n)
#endif
"""
# If its optimizer can follow an item's state through nested loops that vote, PoCL hangs.
_VOLATILE_ON_POCL = ("#ifdef POCL_DEVICE_ADDRESS_BITS", "volatile", "#endif")
# Intel's CPU compiler turns the tests on ids before a kernel's first effect into bounds for its
# loop over work-items. With some tests it then runs the wrong items, or crashes.
_NO_EARLY_EXITS = "volatile char first_effect = 0;"
# With its parts apart, the x86 calling convention does not pack them into one register, which
# would keep a compiler from running work-items side by side.
_COMPLEX = """typedef struct {
    $R re __attribute__((aligned(16))), im __attribute__((aligned(16)));
} complex_$N;"""


class KernelWriter(Writer):
    def __init__(
        self, translation: Translation, parameters: Parameters, checks: frozenset[int]
    ) -> None:
        super().__init__()
        self.builder, self.memory = translation.builder, translation.memory
        self.group, self.parameters, self.checks = translation.group, parameters, checks

    def source(self, name: str, padded: Padding, target: DeviceInfo) -> str:
        (outermost,) = copy.deepcopy(self.builder.statements)
        assert isinstance(outermost, Block)
        for branch in [each for statement in walk([outermost]) for each in branches(statement)]:
            branch[:] = [each for each in branch if not self._is_needless(each)]
        body = simplified(outermost.body, RETURNED)
        scratch, start = list(self.memory.scratch), self._padding_test(padded) or "0"
        if has_barrier(body):
            rewriter = lockstep.Lockstep(self.builder, body)
            body = [Effect(f"int {lockstep.WAITING} = {start};"), *rewriter.rewritten()]
            if rewriter.votes:
                body[:0] = map(Effect, _VOLATILE_ON_POCL)
                scratch.append(Array(lockstep.VOTES, "local", uint32, (rewriter.votes,), (1,)))
        else:
            has_branches = any(isinstance(each, If | Loop) for each in walk(body))
            if has_branches and target.kind == "cpu" and "Intel" in target.platform:
                body.insert(0, Effect(_NO_EARLY_EXITS))
            if any(padded):
                body.insert(0, If(start, [Jump(RETURNED)]))
        with self.block(self._heading(name)):
            self._declare(body, scratch)
            self._statements(body)
        code = "\n".join([_IS_PADDING, *self.lines] if any(padded) else self.lines)
        code = f"{_INT64_ATOMICS}\n{code}" if re.search(r"\batom_[a-z]+\(", code) else code
        return library.with_helpers(code, 1, {("complex", "c"): _COMPLEX})

    def _is_needless(self, statement: Statement) -> bool:
        return isinstance(statement, If) and statement.check not in (None, *self.checks)

    def _padding_test(self, padded: Padding) -> str:
        axes = enumerate(reversed(range(len(self.group))))
        return " || ".join(f"IS_PADDING({axis}, args.ndrange{n})" for axis, n in axes if padded[n])

    def _heading(self, name: str) -> str:
        """Write what comes before the kernel, and return its signature."""
        with self.block("typedef struct", "} Arguments;"):
            for each in self.parameters.fields:
                self.line(each)
        listed = [
            self.expand(f"global {'' if p in self.memory.written else 'const '}$S *{p}", dtype)
            for p, dtype in self.parameters.pointers.items()
        ]
        if self.checks or self.memory.prints:
            listed.append("global long *report")
        if self.checks:
            self.line(reports.REPORT_FAILURE)
        if self.memory.prints:
            self.line(f"\n#define RECORD_LENGTH {reports.record_length(self.memory.prints)}")
        parameters = ",".join(f"\n        {each}" for each in (*listed, "const Arguments args"))
        return f"\nkernel void {name}({parameters})"

    def _declare(self, body: list[Statement], scratch: list[Array]) -> None:
        for array in scratch:
            declaration = f"{array.space} $S {array.pointer}[{stored_length(array)}];"
            self.line(self.expand(declaration, array.dtype))
        assigned = (each for each in walk(body) if isinstance(each, Assign) and not each.declares)
        for name in dict.fromkeys(each.name for each in assigned):
            self.line(f"{self.builder.variables[name]} {name};")
        for pointer, dtype in self.parameters.pointers.items():
            self.line(f"{pointer} += {'2 * ' * (dtype.kind == 'c')}args.{pointer}_offset;")
        if shared := [array for array in scratch if array.space == "local"]:
            group = self.group[::-1]
            ids = (f"get_local_id({n}) * {math.prod(group[:n])}" for n in range(len(group)))
            self.line(f"const int item = {' + '.join(ids)};")
            for array in shared:
                self.line(zero_fill(array, "item", math.prod(group)))
            self.line(_BARRIER)

    def _statements(self, statements: list[Statement]) -> None:
        for statement in statements:
            match statement:
                case Assign(name, code, _, declares):
                    declaration = f"const {self.builder.variables[name]} " if declares else ""
                    self.line(f"{declaration}{name} = {code};")
                case Effect(code):
                    self.line(code)
                case Barrier():
                    self.line(_BARRIER)
                case Jump(label):
                    self.line("return;" if label in (RETURNED, FAILED) else f"goto {label};")
                case Block(label, body):
                    self._statements(body)
                    if label in escapes(body):
                        self.line(f"{label}:;")
                case If():
                    self._if(statement)
                case Loop():
                    self._loop(statement)

    def _if(self, statement: If) -> None:
        with self.block(f"if ({statement.test})"):
            self._statements(statement.body)
        if statement.otherwise:
            self.lines.pop()
            with self.block("} else"):
                self._statements(statement.otherwise)

    def _loop(self, loop: Loop) -> None:
        tests_first = not (loop.head or loop.otherwise)
        with self.block(f"while ({loop.test if tests_first else ALWAYS})"):
            self._statements(loop.head)
            if not tests_first:
                self._if(If(f"!({loop.test})", [*loop.otherwise, Effect("break;")]))
            self._statements(loop.body)
