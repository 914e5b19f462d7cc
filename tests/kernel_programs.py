"""Random kernels, as source text, and a way to make functions of such text."""

import itertools
import linecache
import math
import textwrap

import numpy as np

import arrayapi_gpu as xp

LENGTH, RESULTS = 21, 6
_INTEGERS = ("int8", "uint8", "int16", "int32", "uint32", "int64", "uint64")
ARRAYS = (*_INTEGERS, "float32", "float64", "bool")
_NAMES = ", ".join(f"{name}s" for name in ARRAYS)
_serials = itertools.count()


def define(source, **names):
    """Return the function `k` of `source`, which can be looked up as if it were in a file."""
    filename, source = f"<generated {next(_serials)}>", textwrap.dedent(source)
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    intrinsics = {name: getattr(xp.intrinsics, name) for name in xp.intrinsics.__all__}
    namespace = {"xp": xp, "np": np, "math": math, **intrinsics, **names}
    exec(compile(source, filename, "exec"), namespace)
    return namespace["k"]


def inputs(rng):
    """Return an array of each dtype, with its extremes and some small numbers."""
    arrays = []
    for name in ARRAYS:
        if name in _INTEGERS:
            info = np.iinfo(name)
            pool = [info.min, info.max, 0, 1, 2, 3, 7, 100, max(info.min, -1), max(info.min, -5)]
        else:
            pool = [0, 1, -1.5, 0.1, 3, 1e6, -0.0, math.inf, math.nan, 7.25]
        arrays.append(np.array([rng.choice(pool) for _ in range(LENGTH)], name))
    return arrays


def _indented(lines):
    return ["    " + line for line in lines]


class _Arithmetic:
    """A kernel of operations that every device rounds alike, whose variables change type."""

    def __init__(self, rng):
        self.rng, self.serials = rng, itertools.count()
        helper = ["m, n, u, v = a, b, 0, 0.5", *self.block(2, helper=True), "return n, u"]
        body = [
            "i = global_id()",
            f"m, n, u, v = {self.element('int32')}, 1, 0, 0.1",
            *self.block(3),
            *(f"out[i, {n}] = {name}" for n, name in enumerate("mnuv")),
            "exact[i] = m",
        ]
        lines = [f"def helper(a, b, i, count, {_NAMES}):", *_indented(helper)]
        lines += [f"def k(out, exact, count, {_NAMES}):", *_indented(body), ""]
        self.source = "\n".join(lines)

    def pick(self, *ways):
        return self.rng.choice(ways)()

    def element(self, name):
        shifted = f"(i + {self.rng.randrange(9)}) % {LENGTH}"
        return f"{name}s[{self.rng.choice(['i', shifted, '-1'])}]"

    def integer(self, depth):
        """An expression of the signed integers, or of those that promote to one."""
        choice, rng = self.rng.choice, self.rng
        if depth == 0 or rng.random() < 0.2:
            element = self.element(choice(_INTEGERS[:-1]))
            return choice(["m", "n", "i", "count", str(rng.randrange(8)), element, element])
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        return self.pick(
            lambda: f"({a} {choice(['+', '-', '*', '//', '%', '&', '|', '^'])} ({b} + i))",
            lambda: f"({a} {choice(['+', '*'])} {rng.randrange(9)} + i)",
            lambda: f"((i - {a}) {choice(['<<', '>>'])} {b})",
            lambda: f"{choice(['-', '~', 'abs', 'int'])}({a} + i)",
            lambda: f"{choice(['min', 'max', 'xp.maximum'])}({a}, {b} + i)",
            lambda: f"({a} if {self.condition(depth - 1)} else {b})",
            lambda: f"({a} {choice(['and', 'or'])} {b})",
            lambda: f"xp.astype({a} + i, xp.{choice(_INTEGERS[:-1])})",
            lambda: f"xp.clip({a}, {b}, 50)",
            lambda: f"({a} + i) ** {rng.randrange(4)}",
            lambda: f"(2, 3, n)[({a}) % 3]",
        )

    def real(self, depth):
        choice, rng = self.rng.choice, self.rng
        if depth == 0 or rng.random() < 0.2:
            element = self.element(choice(["float32", "float64", "uint64"]))
            return choice(["u", "v", "0.3", element, element, self.integer(1)])
        a, b = self.real(depth - 1), self.real(depth - 1)
        return self.pick(
            lambda: f"({a} * 1.5 {choice(['+', '-', '*', '/', '//', '%'])} {b})",
            lambda: f"{choice(['math.sqrt', 'abs', 'xp.floor', 'float', 'np.float32'])}({a})",
            lambda: f"{choice(['min', 'max'])}({a}, {b} + 0.5)",
            lambda: f"({a} if {self.condition(depth - 1)} else {b})",
            lambda: f"xp.where({self.condition(depth - 1)}, {a}, {b})",
            lambda: f"(complex({a}, {b}) - 1j).{choice(['real', 'imag'])}",
        )

    def condition(self, depth):
        def compare():
            operands = [self.real_or_integer() for _ in range(self.rng.choice([2, 2, 3]))]
            signs = [self.rng.choice(["<", "<=", "==", "!=", ">", ">="]) for _ in operands[1:]]
            return operands[0] + "".join(map(" {} {}".format, signs, operands[1:]))

        if depth == 0:
            return f"({self.pick(compare, compare, lambda: self.element('bool'))})"
        a, b = self.condition(depth - 1), self.condition(0)
        return self.rng.choice([f"({a} and {b})", f"({a} or {b})", f"(not {a})", f"({a} ^ {b})", a])

    def real_or_integer(self):
        return self.rng.choice([self.real, self.integer])(1)

    def block(self, depth, **where):
        count = self.rng.randrange(2, 4) if depth > 1 else self.rng.randrange(1, 3)
        return [line for _ in range(count) for line in self.statement(depth, **where)]

    def statement(self, depth, *, helper=False, in_loop=False):
        choice, test, turns = self.rng.choice, self.condition(1), f"{self.integer(1)} % 4"

        def inner(*, in_loop=in_loop):
            return _indented(self.block(depth - 1, helper=helper, in_loop=in_loop))

        def while_loop():
            name = f"w{next(self.serials)}"
            if choice([True, False]):
                heading = [f"while {name} < {turns}:"]
            else:
                heading = ["while True:", f"    if {name} >= {turns}:", "        break"]
            return [f"{name} = 0", *heading, f"    {name} += 1", *inner(in_loop=True)]

        def branches():
            middle = [f"elif {self.condition(1)}:" for _ in range(self.rng.randrange(3))]
            return [line for way in (f"if {test}:", *middle, "else:") for line in (way, *inner())]

        def for_loop():
            name = f"j{next(self.serials)}"
            bounds = choice([turns, f"1, {turns} + 2", f"{turns}, -2, -2", f"0, 5, {turns} + 1"])
            return [f"for {name} in range({bounds}):", f"    n += {name}", *inner(in_loop=True)]

        ways = [
            lambda: [f"{choice('mn')} {choice(['=', '+=', '^='])} {self.integer(2)}"],
            lambda: [f"{choice('uv')} {choice(['=', '+='])} {self.real(2)}"],
            lambda: [choice(["m, n = n, m + i", "u, v = v, u", f"u = v = {self.real(1)}"])],
        ]
        if not helper:
            ways.append(lambda: [f"m, v = helper({self.integer(1)}, m, i, count, {_NAMES})"])
            ways.append(lambda: [f"out[i, {choice('45')}] += {self.real(1)}"])
        if in_loop:
            ways += 2 * [lambda: [f"if {test}:", f"    {choice(['break', 'continue'])}"]]
        if self.rng.random() < 0.4:
            ways.append(lambda: [f"if i % 3 == 0 and {test}:", "    return" + " m, v" * helper])
        if depth > 1:
            ways += 2 * [while_loop, for_loop, branches]
        return self.pick(*ways)


def arithmetic_program(rng):
    return _Arithmetic(rng).source


def barrier_program(rng):
    """Return a kernel whose items trade values, under control that is the same in a group."""
    serials = itertools.count()
    uniform = [
        "count",
        "count - 3",
        "2",
        "group_id()",
        "count + group_id()",
        "uint8s[group_id()] % 3",
    ]

    def statement(depth, in_loop):
        same, name = rng.choice(uniform), f"w{next(serials)}"
        if depth and rng.random() < 0.55:
            if rng.random() < 0.3:
                ways = block(depth - 1, in_loop), block(depth - 1, in_loop)
                return [f"if ({same}) % 2:", *ways[0], "else:", *ways[1]]
            counting = [f"{name} = 0", f"while {name} < {same}:", f"    {name} += 1"]
            return [
                *rng.choice([[f"for {name} in range({same}):"], counting]),
                *block(depth - 1, True),
            ]
        read = f"n += tile[(local_id() + {rng.choice('123')}) % local_size()]"
        ways = 3 * [["tile[local_id()] = m + i", "barrier()", read, "barrier()"]]
        ways += [["barrier()"], ["m = m * 3 + n"], ["if m % 2: n += 1"], ["exact[i] += n"]]
        ways += [["for q in range(i % 3): m += q ^ n"], ["m += int8s[min(uint8s[i], i)]"]]
        if rng.random() < 0.3:
            ways += [["if (n + i) % 5 == 0: return"]]
            ways += in_loop * [[f"if ({same}) % 2: {rng.choice(['break', 'continue'])}"]]
        return rng.choice(ways)

    def block(depth, in_loop):
        return _indented(
            line for _ in range(rng.randint(1, 3)) for line in statement(depth, in_loop)
        )

    start = ["i, m, n = global_id(), 1, 2", "tile = local_array(local_size(), xp.int64)"]
    body = [*_indented(start), *block(2, False), "    exact[i] += m + 7 * n"]
    return "\n".join([f"def k(out, exact, count, {_NAMES}):", *body, ""])


def index_program(rng):
    """Return a kernel with one store, whose index the tests before it may keep in bounds."""

    def integer(depth=1):
        if not depth or rng.random() < 0.5:
            return rng.choice(["i", "j", "j", "n", "len(x)", "local_id()", "0", "1", "3"])
        forms = ["({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} % {})", "({} & {})"]
        forms += ["min({}, {})", "max({}, {})", "({} if i % 2 else {})", "same({}, {})"]
        return rng.choice(forms).format(integer(depth - 1), integer(depth - 1))

    def test(depth=1):
        if depth and rng.random() < 0.5:
            return rng.choice(["({} and {})", "({} or {})", "(not {})"]).format(test(0), test(0))
        if rng.random() < 0.3:
            return f"0 <= {index} < len(x)"
        pair = [index, rng.choice(["0", "-1", "len(x)", "len(x) - 1", integer()])]
        return f" {rng.choice(['<', '<=', '>', '>='])} ".join(rng.sample(pair, 2))

    index, lines, depth = rng.choice(["j", "j", integer()]), [], 1
    for _ in range(rng.randint(1, 4)):
        line = rng.choice(
            [
                *(f"if {test()}:", f"if {test()}: return", f"if {test()}: j = {integer()}"),
                *(f"j = {integer()}", f"for j in range({integer()}, {integer()}, 2):"),
                "for _ in range(2):",
            ]
        )
        lines.append("    " * depth + line)
        depth += line.endswith(":")
    lines += ["    " * depth + line for line in (f"x[{index}] = 1", rng.choice(["pass", "j += 1"]))]
    helper = ["def same(a, b):", "    if a >= b: return a", "    return a"]
    return "\n".join([*helper, "def k(x, n):", "    i = j = global_id()", *lines])
