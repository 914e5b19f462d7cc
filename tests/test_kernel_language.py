"""What a kernel's Python means. Where plain Python can run the same function, that is the judge."""

import cmath
import enum
import math
from typing import NamedTuple

import numpy as np
import pytest
from kernel_programs import define

import arrayapi_gpu as xp
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu.intrinsics import Constant, global_id, private_array

NEIGHBOURS = ((-1, 0), (1, 0), (0, 2))


class Mode(enum.IntEnum):
    HALF = 2


class Box(NamedTuple):
    low: float
    high: float


BOX = Box(0.25, 2.0)


def run(function, *arrays, ndrange=1):
    """Launch on the current device, and return the first array."""
    on_device = [xp.asarray(a, copy=True) if isinstance(a, np.ndarray) else a for a in arrays]
    xp.kernel(function)(*on_device, ndrange=ndrange)
    return xp.asnumpy(on_device[0])


def check_like_python(function, out, *arguments):
    found = run(function, out, *arguments)
    function(out, *arguments)
    np.testing.assert_array_equal(found, out, strict=True)


def collatz_steps(n, limit=1000):
    steps = 0
    while n != 1:
        if steps >= limit:
            return -1, n
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps, n


def test_control_flow_and_helpers(device):
    def k(out, n):
        """A docstring is no statement to speak of."""
        total: int = 0
        for i in range(n, 0, -2):
            if i % 3 == 0:
                continue
            if i < 4:
                break
            for j in range(i):
                total += j if 1 < j <= 5 or not j else -1
        a, b = 0, 1
        while True:
            a, b = b, a + b
            if b > n:
                last = b
                break
        out[0], out[1], out[2] = total, a, last
        out[3], (out[4], out[5]) = n and 7, collatz_steps(n + 10)
        out[6], _ = collatz_steps(limit=2, n=n)
        out[7] = out[8] = len(out) + (n > 3) + (n > 4)
        if n > 0:
            return
        out[0] = -1

    check_like_python(k, np.zeros(9, np.int64), 17)


def test_ranges_whose_last_step_overflows(device):
    def k(out, top, step):
        for i in range(top - 2, top, 5):
            out[0] += top - i
        for i in range(0, -top, -step):
            out[1] += i // step

    check_like_python(k, np.zeros(2, np.int64), 2**63 - 1, 3 * 2**60)


def test_variables_change_type_as_in_python(device):
    def k(out, x, n):
        v = n
        out[0] = v // 2
        v = v / 2
        out[1] = v
        w = 0.1
        out[2] = w
        for i in range(n):
            w += x[i]
        out[3] = w
        out[4] = x[0] * 0.1 + n

    check_like_python(k, np.zeros(5), np.arange(1, 6, dtype=np.float32) / 3, 5)


def test_constants(device):
    scale, half = np.float32(1.5), lambda v, by=Mode.HALF: v / by / Mode.HALF

    def k(out, n):
        for i in range(len(NEIGHBOURS)):
            down, across = NEIGHBOURS[i]
            out[i] = 10 * down + across
        out[3] = half(n) * scale + BOX.high + math.pi
        out[4] = 2**64 / 10**20 + 2**-3
        out[5] = np.finfo(out.dtype).eps if out.ndim == 1 else undefined  # noqa: F821
        out[-1] = np.uint64(n) * 0x9E3779B97F4A7C15 & ((1 << 64) - 1)

    with np.errstate(over="ignore"):
        check_like_python(k, np.zeros(7), 5)


def test_the_library_has_the_last_word_on_values(device):
    def k(out, zero, small, large):
        out[0], out[1] = 7 // zero, 7 % zero
        out[2] = small[0] + 100
        out[3] = small[0] < 1000 and small[1] < large[0] and large[0] > zero - 1
        out[4] = (zero + 1) << 70
        out[5] = (zero + 2) ** (zero - 1)
        out[6] = math.isinf(1 / zero) and math.isnan(math.sqrt(zero - 1))
        out[7] = 1.0 // (0.1 + zero)
        out[8] = -2.9 + zero

    arrays = np.array([100, -1], np.int8), np.array([2**63], np.uint64)
    assert run(k, np.zeros(9, int), 0, *arrays).tolist() == [0, 0, -56, 1, 0, 0, 1, 9, -2]


def test_builtins_and_math(device):
    def k(out, x, z):
        out[0], out[1] = divmod(x, 0.5)
        out[2] = min(x, 3, math.nan) + max(-x, -1) + abs(-x) + round(x) + int(-x) + pow(x, 2)
        out[3] = math.floor(-x) + math.ceil(x) // 2 + math.trunc(x) + math.fmod(-x, 2) + bool(x)
        out[4] = math.log(x, 2) + math.lgamma(x) + math.degrees(x) + math.exp2(x) + math.erf(x)
        out[5] = z.conjugate() * complex(x, 2) / (z + 1j) + z**2 + abs(z) - z.imag
        out[6] = cmath.exp(z) + cmath.sqrt(-x) + cmath.phase(z) + np.arctan2(x, z.real)

    expected = np.zeros(7, complex)
    found = run(k, expected, 2.75, 1 - 2j)
    k(expected, 2.75, 1 - 2j)
    np.testing.assert_allclose(found, expected, rtol=1e-14)


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64"])
def test_every_elementwise_function_gives_what_it_gives_on_arrays(each_schedule, dtype):
    operands = [[1, 2, 5, 3], [3, 1, 2, 3]]
    x, y = xp.asarray(operands, dtype=dtype) * {"i": 1, "f": 0.15, "c": 0.2 + 0.1j}[dtype[0]]
    names = {op.name for op in vars(table).values() if isinstance(op, Op)} | {"reciprocal", "clip"}
    lines, expected = [], []
    # Complex special functions are SciPy's, on the host.
    for module, prefix in ((xp, "xp"), (xp.special, "xp.special"))[: 1 + (dtype != "complex64")]:
        for name in sorted(names.intersection(module.__all__) - {"copy", "where"}):
            function = getattr(module, name)
            count = 2 if name == "clip" else function.__code__.co_posonlyargcount
            try:
                expected.append(function(*(each.to_device("host") for each in (x, y)[:count])))
            except TypeError:
                continue
            lines.append(
                f"out[{len(lines)}, i] = {prefix}.{name}({['x[i]', 'x[i], y[i]'][count - 1]})"
            )
    assert len(lines) > 30
    kernel = xp.kernel(define("\n    ".join(["def k(out, x, y):", "i = global_id()", *lines])))
    for device in (each_schedule, "host"):
        out = xp.empty((len(lines), 4), dtype=xp.complex128, device=device)
        kernel(out, x.to_device(device), y.to_device(device), ndrange=4)
        for line, found, wanted in zip(lines, xp.asnumpy(out), expected, strict=True):
            np.testing.assert_allclose(found, xp.asnumpy(wanted), rtol=1e-5, err_msg=line)


def test_arrays_of_any_layout(device):
    @xp.kernel
    def k(out, x, flags, z):
        i, j = global_id(0), global_id(1)
        row = x[i]
        out[i][j] = row[j, -1] * x.shape[j % 3] + x.size + len(row) + flags[i, j] * z[j].imag
        flags[i, j] = not flags[i, j]
        if i == 0:
            z[j] = z[j].imag

    data = np.arange(120.0).reshape(4, 5, 6)
    x, out = xp.asarray(data).T[1::2, ::-1], xp.zeros((5, 3)).T
    flags, z = xp.asarray(data[0, :3, :5] % 2 == 0), xp.zeros((2, 5), dtype=xp.complex64)[1]
    k(out, x, flags, z, ndrange=(3, 5))
    expected = data.T[1::2, ::-1, -1] * [3, 5, 4, 3, 5] + 65
    np.testing.assert_array_equal(xp.asnumpy(out), expected)
    np.testing.assert_array_equal(xp.asnumpy(flags).view(np.uint8), data[0, :3, :5] % 2)


def test_private_arrays_start_as_zeros_each_time(device):
    def k(out, x):
        i = global_id()
        for turn in range(2):
            counts = private_array((2, 3), x.dtype)
            for j in range(i + 1):
                counts[j % 2, j % 3] += x[j]
            out[i, turn] = counts[0, 0] + counts[-1, 1]

    x = np.arange(1, 9) * (1 + 1j)
    expected = np.cumsum(x * (np.arange(8) % 6 < 2))
    assert (expected == run(k, np.zeros((8, 2), complex), x, ndrange=8).T).all()


def test_constant_parameters_and_defaults(device):
    @xp.kernel
    def k(out, n: Constant[int], function, dtype=xp.int8, shift=None):
        scratch = private_array(n, dtype)
        scratch[n - 1] = function(out[0])
        out[0] = scratch[-1] if shift is None else scratch[-1] + shift[0] * shift[1]

    out = xp.asarray([9.5])
    k(out, 2, abs, ndrange=1)
    assert out[0] == 9
    k(out, function=xp.sqrt, n=3, dtype=xp.float32, shift=(2, 0.25), ndrange=1)
    assert out[0] == 3.5


def test_a_changed_constant_or_helper_takes_effect(device):
    function = define("def k(out): out[0] = helper(SCALE)", SCALE=1, helper=abs)
    kernel, out, seen = xp.kernel(function), xp.zeros(1), []
    for changes in ({}, {"SCALE": -2.5}, {"helper": math.floor}):
        function.__globals__.update(changes)
        kernel(out, ndrange=1)
        seen.append(float(out[0]))
    assert seen == [1, 2.5, -3]


def test_names_that_c_reserves_are_just_names(device):
    def kernel(half, double, long, args=1, λ=2, M_PI=3):
        add_f32 = report = waiting = goto = double + long + args + λ + M_PI
        half[0] = add_f32 + report + waiting + goto

    assert run(kernel, np.zeros(1), 4, 5)[0] == 60


def test_print_is_pythons(device, capsys):
    def k(x, n):
        print('%s %n "\\ */', n, x[0], x[0] > 1, x[1] * 1j, (n, 0.5), None, sep="|", end="!\n")
        print(f"{{{n:>{n}}}} {x[1]:.2f} {n / 3!r} é", x.shape, x.dtype)

    x = np.array([0.1, 2], np.float32)
    k(x, 4)
    expected = capsys.readouterr().out
    run(k, x, 4)
    assert capsys.readouterr().out == expected


def test_too_much_printing_is_cut_short_and_says_so(each_schedule, capsys):
    xp.kernel(lambda: print(global_id()))(ndrange=2**16 + 5)
    *lines, last = capsys.readouterr().out.splitlines()
    assert len(set(lines)) == 2**16
    assert last == "[5 more calls of print are not shown]"


def test_a_device_without_float64_uses_float32(single_device):
    def k(out, x, y, z):
        double = global_id() / 3 + math.sin(x) + math.pi * np.sqrt(2) + y
        out[0] = complex(double, 1e300) if x > 1e38 else z * float(double)

    found = run(k, np.zeros(1, np.complex64), 0.5, np.float64(2), 1j)
    assert found[0] == pytest.approx((math.sin(0.5) + math.pi * 2**0.5 + 2) * 1j, rel=1e-6)
    with pytest.raises(xp.KernelError, match="no float64"):
        run(define("def k(x): x[0] = np.float64(x[0])"), np.zeros(1, np.float32))


@pytest.mark.parametrize(
    ("line", "message", "marked"),
    [
        ("a = [1, 2]", "a list is not supported", "[1, 2]"),
        ("assert i", "assert is not supported", "assert i"),
        ("import os", "import is not supported", "import os"),
        ("if False: yield", "yield is not supported", "yield"),
        ("x[1:] = 0", "a slice is not supported", "1:"),
        ("for v in x: pass", "must be over a range", "x"),
        ("x[i] = xp.sum(x)", "xp.sum cannot be called", "xp.sum(x)"),
        ("x[i] = x + 1", "expected a number, got an array", "x + 1"),
        ("x[i / 2] = 1", "must be an integer, got a run-time float", "x[i / 2]"),
        ("x[i, i] = 1", "the index has 2", "x[i, i]"),
        ("é = 1; x[i] = missing", "name 'missing' is not defined", "missing"),
        ("x[i] = 1j", "take its .real", "x[i]"),
        ("x[i] += 1000", "1000 out of bounds for int8", "x[i] += 1000"),
        ("x[i] = math.sin()", "sin takes 1 number", "math.sin()"),
        ("x[i] = TABLE[i]", "pass it as an array argument", "TABLE"),
        ("return 1", "a kernel returns nothing", "return 1"),
        ("k(x)", "calls itself", "k(x)"),
        ("private_array(i, xp.int8)", "known when compiling", "private_array(i, xp.int8)"),
        ("atomic_add(x, 0, 1)", "32 or 64 bits", "atomic_add(x, 0, 1)"),
        ("global_id(i)", "must be a constant", "global_id(i)"),
        ("while i: i = v; v = 1", "v may not have been assigned", "v"),
    ],
)
def test_errors_show_the_file_the_line_and_the_construct(line, message, marked):
    function = define(f"def k(x):\n    i = global_id()\n    {line}", TABLE=np.zeros(3))
    with pytest.raises(xp.KernelError, match=message) as caught:
        run(function, np.zeros(2, np.int8))
    _, where, text, carets = str(caught.value).splitlines()
    assert where == f'  File "{function.__code__.co_filename}", line 3, in k'
    assert text.strip() == line
    assert text[carets.index("^") : len(carets)] == marked


def test_an_error_in_a_helper_shows_the_call():
    with pytest.raises(
        xp.KernelError, match=r"(?s)in collatz_steps.*called from.*collatz_steps\(x"
    ):
        run(define("def k(x): collatz_steps(x)", collatz_steps=collatz_steps), np.zeros(2))


def test_what_cannot_be_a_kernel():
    with pytest.raises(xp.KernelError, match="cannot find the source"):
        xp.kernel(eval("lambda x: None"))
    with pytest.raises(xp.KernelError, match="args"):
        xp.kernel(lambda *arrays: None)
    with pytest.raises(TypeError, match="takes a Python function"):
        xp.kernel(print)
    with pytest.raises(RuntimeError, match="only inside a kernel"):
        global_id()


@pytest.mark.parametrize("place", dict.fromkeys([xp.Device("host"), xp.get_device()]), ids=str)
def test_a_long_chain_of_elifs(place):
    links = "".join(
        f"    elif x[i] == {n}:\n        y = {n * n if n % 7 else n / 2}\n" for n in range(1, 520)
    )
    function = define(
        f"def k(out, x):\n    i = global_id()\n    if x[i] < 0:\n        return\n{links}"
        "    else:\n        y = -1\n    out[i] = y"
    )
    with place:
        found = run(function, np.zeros(6), np.array([-1, 0, 2, 7, 519, 520]), ndrange=6)
    assert found.tolist() == [0, -1, 4, 3.5, 519**2, -1]


@pytest.mark.parametrize(
    "expression",
    [
        " + ".join(["x[0]"] * 700),
        " or ".join(["x[0]"] * 300),
        " < ".join(["x[0]"] * 300),
        "1 if x[0] else " * 300 + "0",
    ],
    ids=["sum", "or", "comparison", "conditional"],
)
def test_what_is_nested_too_deeply_is_refused_with_its_place(device, expression):
    with pytest.raises(xp.KernelError, match=r"split it into several statements\n.* line 2, in k"):
        run(define(f"def k(x):\n    x[0] = {expression}"), np.zeros(1))
