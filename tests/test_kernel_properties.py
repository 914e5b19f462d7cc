"""Generated kernels: compiled ones agree with Python, and bad ones get a clear error."""

import os
import random
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernel_programs import (
    LENGTH,
    RESULTS,
    arithmetic_program,
    barrier_program,
    define,
    index_program,
    inputs,
)

import arrayapi_gpu as xp
from arrayapi_gpu._kernels.specialization import Specialization
from conftest import HOST, OPENCL

PROGRAMS = int(os.environ.get("KERNEL_PROGRAMS", "10"))


def outcome(kernel, arrays, device, **launch):
    with device:
        out, exact = xp.zeros((LENGTH, RESULTS)), xp.zeros(LENGTH, dtype=xp.int64)
        kernel(out, exact, 3, *map(xp.asarray, arrays), **launch)
        return xp.asnumpy(out), xp.asnumpy(exact)


def check_program(seed, program, devices):
    rng = random.Random(seed)
    source = program(rng)
    kernel, arrays = xp.kernel(define(source), boundscheck=rng.random() < 0.7), inputs(rng)
    launch = {"ndrange": rng.choice([16, LENGTH, LENGTH]), "workgroupsize": 8}
    expected = outcome(kernel, arrays, HOST, **launch)
    for device in devices:
        for found, wanted in zip(outcome(kernel, arrays, device, **launch), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, f"on {device}:\n{source}")


@pytest.mark.parametrize("program", [arithmetic_program, barrier_program])
@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_compiled_kernels_agree_with_python(seed, program):
    # The runtimes take turns, since compiling is what costs time.
    check_program(seed, program, OPENCL[seed % max(len(OPENCL), 1) :][:1])


def test_nested_loops_that_vote(kernel_device):
    # PoCL once hung on this one.
    check_program(87, barrier_program, [kernel_device])


def test_barriers_and_bounds_in_a_chain_of_elifs(kernel_device):
    source = """
    def k(x):
        i, tile = global_id(), local_array(local_size(), x.dtype)
        tile[local_id()] = i
        if group_id() == 0:
            y = 0.5
        elif i >= len(x):
            return
        elif x.ndim == 2:
            y = x[i, 0]
        elif group_id() == 1:
            barrier()
            y = tile[3 - local_id()]
        else:
            barrier()
            y = -tile[0]
        x[i] = y
    """
    kernel, x = xp.kernel(define(source)), xp.zeros(10)
    kernel(x, ndrange=15, workgroupsize=4)
    assert x.tolist() == [0.5] * 4 + [7, 6, 5, 4, -8, -8]
    with pytest.raises(IndexError):
        kernel(x[:3], ndrange=4, workgroupsize=4)
        xp.synchronize()


def stores(kernel, size, n, count, device):
    x = xp.asarray(np.zeros(size), device=device)
    try:
        kernel(x, n, ndrange=count, workgroupsize=16)
        return xp.asnumpy(x).tolist()
    except IndexError:
        return IndexError


# Intel's CPU runtime once ran the wrong work-items for the last two.
@pytest.mark.parametrize("seed", [*range(6), 1244, 1291])
def test_guarded_indices_agree_with_python(each_schedule, seed):
    kernel = xp.kernel(define(source := index_program(random.Random(seed))))
    for launch in ((9, 11, 37), (3, 33, 32), (40, 2, 32)):
        assert stores(kernel, *launch, each_schedule) == stores(kernel, *launch, HOST), source


@pytest.mark.parametrize("on", OPENCL[:1], ids=str)
def test_a_check_that_can_fail_is_never_left_out(on, monkeypatch):
    # Only the source is needed, so no compiler has to be asked about limits.
    monkeypatch.setattr(Specialization, "limit", lambda *_: 16)
    rng, unchecked = random.Random(0), 0
    for _ in range(60 * PROGRAMS):
        kernel = xp.kernel(define(source := index_program(rng)))
        size, n, count = rng.randint(1, 12), rng.randint(-2, 12), rng.randint(1, 20)
        code = kernel.source(xp.empty(size, device=on), n, ndrange=count, workgroupsize=16)
        if "report_failure" not in code:
            unchecked += 1
            assert stores(kernel, size, n, count, HOST) is not IndexError, source
    assert unchecked > 6 * PROGRAMS


_LEAVES = """x y z i a b t s 0 1 -1 2 300 2**70 0.5 1j True None 'text' b'' ... () (1,2) x.shape
x[i] y[0,0] y[0] xp.int8 x.dtype math.pi np.float16 undefined helper math.sin xp range print
global_id() local_size(1)"""
_FORMS = [
    *(
        f"({{}} {sign} {{}})"
        for sign in [
            "+",
            "-",
            "*",
            "/",
            "//",
            "%",
            "**",
            "<<",
            ">>",
            "&",
            "|",
            "@",
            "<",
            "==",
            "is",
            "in",
            "and",
            "or",
        ]
    ),
    *(f"{name}({{}})" for name in ("-", "~", "len", "abs", "int", "round", "math.exp", "print")),
    *(
        f"{name}({{}})"
        for name in ("xp.sqrt", "np.int8", "global_id", "helper", "xp.finfo", "xp.sum")
    ),
    *(
        f"{name}({{}}, {{}})"
        for name in ("min", "complex", "xp.astype", "xp.clip", "divmod", "pow")
    ),
    *(f"{name}({{}}, {{}})" for name in ("local_array", "private_array", "math.log", "xp.add")),
    *(f"({{}}).{name}" for name in ("real", "shape", "dtype", "size", "T", "conjugate()")),
    *("(not {})", "({})[{}]", "({})[{}, {}]", "({})[{}:]", "({})({})", "({}, {})", "[{}]"),
    *("({} if {} else {})", "({} < {} < {})", "atomic_add({}, {}, {})", "xp.where({}, {}, {})"),
    *("atomic_cas(x, {}, {}, {})", "print({}, sep={})", "helper(q={}, p={})", "helper(*{})"),
    *('print(f"{{{}}}")', "(lambda: {})", "(a := {})", "barrier()", "x[{}]", "t[{}]"),
]
_STATEMENTS = [
    *("{}", "a = {}", "b = {}", "s = {}", "a, b = {}", "a += {}", "x[i] = {}", "x[{}] = 1"),
    *("y[{}] *= {}", "z[()] = {}", "z = {}", "a: int = {}", "x.size = {}", "return {}", "del a"),
    *("if {}: a = {}", "if {}: return", "for a in {}: pass", "for b in range({} % 3): a = {}"),
    *("for a, b in range(2): {}", "while {}: b = {}; break", "assert {}", "a, *b = {}"),
]


def _filled(forms, expressions):
    parts = st.tuples(expressions, expressions, expressions)
    return st.builds(lambda form, parts: form.format(*parts), st.sampled_from(forms), parts)


_EXPRESSIONS = st.recursive(
    st.sampled_from(_LEAVES.split()), lambda inner: _filled(_FORMS, inner), max_leaves=6
)
ANY_BODY = st.lists(_filled(_STATEMENTS, _EXPRESSIONS), min_size=1, max_size=2)


def run_or_refuse(body, device):
    """Return what the kernel leaves in its arrays, or the type of the error."""
    lines = ["def helper(p, q=2): return p * q", "def k(x, y, z, s):"]
    lines += [f"    {line}" for line in ("i, a, b, t = global_id(), 1, x[0], (1, 2.5)", *body)]
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            kernel = xp.kernel(define("\n".join(lines)))
    except SyntaxError:
        return SyntaxError
    with device, warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        arrays = xp.ones(3, dtype=xp.float32), xp.ones((2, 2), dtype=xp.int16), xp.asarray(2)
        try:
            kernel(*arrays, 1.5, ndrange=1)
            return [xp.asnumpy(each) for each in arrays]
        except (xp.KernelError, IndexError) as error:
            assert 'File "<generated' in str(error)
            return type(error)


@settings(max_examples=400)
@given(ANY_BODY)
def test_any_code_runs_or_is_refused_with_its_place(body):
    run_or_refuse(body, HOST)


_SYLLABLES = ["_", "0", "À", "λ", "名", "double", "int", "kernel", "add_f32", "M_PI", "args"]


@settings(max_examples=50)
@given(
    st.text('%sn"\\/*$;\n\0é', min_size=1),
    st.lists(st.sampled_from(_SYLLABLES), min_size=1, max_size=3).map("".join),
)
def test_no_text_of_the_user_reaches_the_c(text, name):
    def source(name, text):
        code = f"def k({name}): print({text!r}, {name}[0], sep={text!r})"
        return xp.kernel(define(code)).source(xp.zeros(1, dtype=xp.int32, device=HOST))

    assert source("v", text) == source("v", "")
    if name.isidentifier():
        found = re.search(r"global const int \*(\S+),", code := source(name, ""))
        assert re.fullmatch(r"[a-z][a-z0-9_]*_1", found[1]) and "double" not in code
