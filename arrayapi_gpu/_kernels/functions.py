"""Python's operators and the functions of numbers, in terms of the operation table."""

import ast
import cmath
import math
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._kernels.arithmetic import Arithmetic, Function, Type
from arrayapi_gpu._namespace import data_types, elementwise
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._ops.op import floating
from arrayapi_gpu._routines.arithmetic import COMPARISONS, simpler_power

OPERATORS: dict[type[ast.AST], Op] = {
    ast.Add: table.ADD,
    ast.Sub: table.SUBTRACT,
    ast.Mult: table.MULTIPLY,
    ast.Div: table.DIVIDE,
    ast.FloorDiv: table.FLOOR_DIVIDE,
    ast.Mod: table.REMAINDER,
    ast.Pow: table.POW,
    ast.BitAnd: table.BITWISE_AND,
    ast.BitOr: table.BITWISE_OR,
    ast.BitXor: table.BITWISE_XOR,
    ast.LShift: table.BITWISE_LEFT_SHIFT,
    ast.RShift: table.BITWISE_RIGHT_SHIFT,
    ast.USub: table.NEGATIVE,
    ast.UAdd: table.POSITIVE,
    ast.Invert: table.BITWISE_INVERT,
    ast.Eq: table.EQUAL,
    ast.NotEq: table.NOT_EQUAL,
    ast.Lt: table.LESS,
    ast.LtE: table.LESS_EQUAL,
    ast.Gt: table.GREATER,
    ast.GtE: table.GREATER_EQUAL,
}

_FMOD = Op("fmod", floating, {"f": "fmod_$N($a, $b)"})
_FROM_PARTS = Op(
    "complex",
    lambda parts: (dt.promote((*parts, complex)),) * 3,
    {"c": "make_$N($a.re, $b.re)"},
    eager=lambda _, real, imag: complex(real.real, imag.real),
)
# What `math` calls the operations that the table has under other names.
_MATH_NAMES = {"gammaln": "lgamma", "remainder": "", "sign": ""}


def operation(op: Op, count: int) -> Function:
    """Return the function that applies `op` to `count` operands, as arrays would."""

    def apply(m: Arithmetic, /, *operands: Any) -> Any:
        if len(operands) != count:
            raise TypeError(f"{op.name} takes {count} numbers, got {len(operands)}")
        return _compare(m, op, *operands) if op in COMPARISONS else m.apply(op, *operands)

    return apply


def constant_power(m: Arithmetic, base: Any, exponent: complex) -> Any:
    """Raise to a Python scalar that is known when compiling."""
    op, *operands = simpler_power(base, m.kind(base), exponent)
    return m.apply(op, *operands)


def _compare(m: Arithmetic, op: Op, *pair: Any) -> Any:
    """Compare exactly, even integers that no one dtype holds both of."""
    if not all(m.kind(each) in "iu" for each in pair):
        return m.apply(op, *pair)
    for value, other in (pair, pair[::-1]):
        limits = np.iinfo(m.dtype(m.type_of(other)))
        if type(value) is int and limits.min <= value <= limits.max:
            return m.apply(op, *pair)
    weak = all(m.type_of(each) is int for each in pair)
    unsigned = [m.type_of(v) is dt.uint64 or (type(v) is int and v >= 2**63) for v in pair]
    if unsigned[0] != unsigned[1]:
        signed = m.convert(pair[unsigned[0]], dt.int64)
        wide = [pair[0], signed] if unsigned[0] else [signed, pair[1]]
        if_negative = m.apply(op, 1 if unsigned[0] else -1, 0)
        otherwise = m.apply(op, *(m.convert(each, dt.uint64) for each in wide))
        result = m.apply(table.WHERE, m.apply(table.LESS, signed, 0), if_negative, otherwise)
        return m.convert(result, bool) if weak else result
    return m.apply(
        op,
        *(
            m.convert(v, dt.int64) if m.type_of(v) is int and not (weak or unsigned[0]) else v
            for v in pair
        ),
    )


def cast(m: Arithmetic, x: Any, target: Type, /) -> Any:
    if m.kind(x) == "c" and m.dtype(target).kind in "iuf":
        raise TypeError(f"a complex number is no {m.dtype(target)}; take its .real or abs first")
    return m.convert(x, target)


def available(m: Arithmetic, spec: Any) -> dt.DType:
    """Return the dtype that a kernel asks for by name. `float` and `complex` suit any device."""
    dtype = dt.as_dtype(spec)
    if m.dtype(dtype) is not dtype and spec is not float and spec is not complex:
        raise TypeError(f"this device has no {dtype}; use {dt.single(dtype)}")
    return m.dtype(dtype)


def astype(m: Arithmetic, x: Any, dtype: Any, /) -> Any:
    return cast(m, x, available(m, dtype))


def _int(m: Arithmetic, x: Any, /) -> Any:
    return x if m.type_of(x) is dt.uint64 else cast(m, x, int)


def _complex(m: Arithmetic, /, real: Any, imag: Any = None) -> Any:
    if imag is None:
        return m.convert(real, m.common_type([m.type_of(real), complex]))
    if "c" in m.kind(real) + m.kind(imag):
        raise TypeError("the parts of a complex number must be real")
    return m.apply(_FROM_PARTS, real, imag)


def _extreme(beats: Op, m: Arithmetic, first: Any, /, *others: Any) -> Any:
    """As in Python, and unlike `xp.maximum`, the first of unordered numbers wins."""
    if not others:
        raise TypeError("min and max take two or more numbers in a kernel")

    def better(a: Any, b: Any) -> Any:
        if m.type_of(a) is m.type_of(b) is int:
            return m.apply(table.MAXIMUM if beats is table.GREATER else table.MINIMUM, a, b)
        return m.apply(table.WHERE, _compare(m, beats, b, a), b, a)

    return reduce(better, others, first)


def _whole(op: Op, m: Arithmetic, x: Any, /) -> Any:
    return _int(m, m.apply(op, x))


def _clip(m: Arithmetic, x: Any, /, min: Any = None, max: Any = None) -> Any:
    result = x
    for limit, beyond, bound in (
        (table.MAXIMUM, table.LESS, min),
        (table.MINIMUM, table.GREATER, max),
    ):
        if bound is None:
            continue
        if m.kind(x) in "iu":
            if type(bound) is int:
                limits = np.iinfo(m.dtype(m.type_of(x)))
                bound = sorted((limits.min, bound, limits.max))[1]
            # The bound may not fit the dtype, so it is converted only after comparing.
            outside = _compare(m, beyond, result, bound)
            result = m.apply(table.WHERE, outside, m.convert(bound, m.type_of(x)), result)
        else:
            result = m.apply(limit, result, bound)
    return m.convert(result, m.type_of(x))


def _inexact(m: Arithmetic, x: Any) -> Any:
    return x if m.kind(x) in "fc" else m.convert(x, float)


def _log(m: Arithmetic, x: Any, base: Any = None, /) -> Any:
    result = m.apply(table.LOG, x)
    return result if base is None else m.apply(table.DIVIDE, result, m.apply(table.LOG, base))


def _on(prepare: Function, function: Function) -> Function:
    return lambda m, *operands: function(m, *(prepare(m, each) for each in operands))


def _real(m: Arithmetic, x: Any) -> Any:
    if m.kind(x) == "c":
        raise TypeError("math takes real numbers; use cmath or the function of arrayapi_gpu")
    return _inexact(m, x)


def _arity(op: Op) -> int:
    return max(n for n, name in enumerate("abc", 1) if n == 1 or f"${name}" in str(op.code))


@cache
def _table() -> dict[str, Function]:
    ops = (each for each in vars(table).values() if isinstance(each, Op))
    return {op.name: operation(op, _arity(op)) for op in ops}


@cache
def _by_identity() -> dict[Callable[..., Any], Function]:
    rows = _table() | {"log": _log}
    found: dict[Any, Function] = {}
    for name, function in rows.items():
        found[getattr(math, _MATH_NAMES.get(name, name), None)] = _on(_real, function)
        found[getattr(cmath, name, None)] = _on(_complex, function)
        if isinstance(getattr(np, name, None), np.ufunc):
            found[getattr(np, name)] = _table()[name]
    del found[None]
    for dtype in dt.ALL:
        found[dtype.type] = partial(lambda dtype, m, x: astype(m, x, dtype), dtype)
    return found | {
        abs: rows["abs"],
        bool: lambda m, x: m.convert(x, bool),
        complex: _complex,
        divmod: lambda m, a, b: (rows["floor_divide"](m, a, b), rows["remainder"](m, a, b)),
        float: lambda m, x: cast(m, x, float),
        int: _int,
        max: partial(_extreme, table.GREATER),
        min: partial(_extreme, table.LESS),
        pow: rows["pow"],
        round: partial(_whole, table.ROUND),
        math.ceil: partial(_whole, table.CEIL),
        math.floor: partial(_whole, table.FLOOR),
        math.trunc: partial(_whole, table.TRUNC),
        math.degrees: _on(_real, lambda m, x: m.apply(table.MULTIPLY, x, 180 / math.pi)),
        math.radians: _on(_real, lambda m, x: m.apply(table.MULTIPLY, x, math.pi / 180)),
        math.exp2: _on(_real, lambda m, x: m.apply(table.POW, 2, x)),
        math.fabs: _on(_real, rows["abs"]),
        math.fmod: _on(_real, operation(_FMOD, 2)),
        cmath.phase: lambda m, z: m.apply(table.ATAN2, rows["imag"](m, z), rows["real"](m, z)),
        np.where: rows["where"],
        np.clip: _clip,
        data_types.astype: astype,
        elementwise.clip: _clip,
        elementwise.reciprocal: lambda m, x: m.apply(table.DIVIDE, 1, x),
    }


def is_ours(function: object) -> bool:
    return str(getattr(function, "__module__", "")).partition(".")[0] == "arrayapi_gpu"


def find(function: Any) -> Function | None:
    """Return what stands for a built-in, `math`, `cmath`, NumPy or `xp` function of numbers."""
    found = _by_identity().get(function)
    return _table().get(function.__name__) if found is None and is_ours(function) else found
