"""A valid call of every public function, from its signature, and values to put in its place.

A new function needs an entry here only if a parameter of its has a new name, or a new meaning.
"""

import collections
import fractions
import inspect
import math
import re
from typing import NamedTuple

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu import GPUArray


class Ours(NamedTuple):
    """Stands for an array that is made anew, on the current device, for each call."""

    values: object


def realized(value):
    if type(value) is Ours:
        return xp.asarray(np.array(value.values))
    return type(value)(map(realized, value)) if type(value) in (list, tuple) else value


MATRIX = Ours([[4.0, 1, 0], [1, 5, 2], [0, 2, 6]])
VECTOR = Ours([1.0, 2, 4])
INTEGERS = Ours([[0, 1, 2]] * 3)
LABELS = Ours([0, 1, 2])
MASK = Ours(np.eye(3, dtype=bool))
MASKED = np.ma.array([0, 1, 2], mask=[False, True, False])

# What each required parameter gets, by its name.
VALID = {
    **dict.fromkeys(["a", "arr", "array", "b", "dst", "f", "obj", "other", "self"], MATRIX),
    **dict.fromkeys(["src", "x", "x1", "x2", "y"], MATRIX),
    **dict.fromkeys(["axis", "axis1", "key", "source", "start"], 0),
    **dict.fromkeys(["axis2", "destination", "fill_value", "pad_width", "shift", "value"], 1),
    **dict.fromkeys(["count", "n", "n_children", "n_rows", "ndim", "num", "repeats", "stop"], 3),
    **dict.fromkeys(["dtype", "from_", "to", "type"], xp.float32),
    **dict.fromkeys(["repetitions", "shape", "window_shape"], (3, 3)),
    **dict.fromkeys(["device", "name"], "host"),
    "arrays": [MATRIX, MATRIX],
    "arrays_and_dtypes": [MATRIX, xp.int8],
    "axes": (1, 0),
    "condition": MASK,
    "indices": INTEGERS,
    "low": 1,
    "q": 0.5,
    "shapes": [(3, 1), (3,)],
    "v": VECTOR,
    "values": 1.0,
}
BITWISE = ["and", "or", "xor", "invert", "lshift", "rshift"]
# Where that does not suit a function.
SPECIAL = {
    **{
        f"GPUArray.__{side}{name}__": {"self": INTEGERS, "other": INTEGERS}
        for name in BITWISE
        for side in ("", "r", "i")
    },
    **{
        name: {"x": INTEGERS, "x1": INTEGERS, "x2": INTEGERS}
        for name in xp.__all__
        if name.startswith("bitwise_")
    },
    "GPUArray.item": {"position": [1, 1]},
    "GPUArray.searchsorted": {"self": VECTOR},
    "GPUArray.__format__": {"spec": ""},
    "Generator.permutation": {"x": VECTOR},
    "bincount": {"x": LABELS},
    "convolve": {"a": VECTOR},
    "cumulative_prod": {"axis": 0},
    "cumulative_sum": {"axis": 0},
    "einsum": {"operands": ["ij,jk", MATRIX, MATRIX]},
    "from_dlpack": {"x": np.ones(3)},
    "get_backend": {"x": "host"},
    "iinfo": {"type": xp.int8},
    "isdtype": {"kind": "integral"},
    "linalg.outer": {"x1": VECTOR, "x2": VECTOR},
    "meshgrid": {"arrays": [VECTOR, VECTOR]},
    "searchsorted": {"x1": VECTOR},
    "squeeze": {"x": Ours([[1.0, 2.0]])},
    "take": {"axis": 0},
}
# A valid call of these changes the process's state, prints, or needs a live pointer or a kernel.
LEFT_OUT = re.compile(
    r"allowscalar|assertscalar|set_device|synchronize|info|kernel|Device\.(activate|synchronize)"
    r"|memory\.(allocate|free|lock|unlock|host_view|print_info|set_\w+)|pointers\.unsafe_wrap"
)
# Python or NumPy calls these, with arguments that it has checked.
PROTOCOLS = re.compile(
    r"__(init|new|array|array_ufunc|array_function|deepcopy|ze_pointer|exit|enter|setstate)__"
)

NONSENSE = {
    "text": "nonsense",
    "numeral": "1",
    "bytes": b"1",
    "object": object(),
    "dict": {"a": 1},
    "set": {0, 1},
    "function": len,
    "ragged": [[1, 2], [3]],
    "list of None": [None, 1],
    "list of text": ["1", "2"],
    "object array": np.array([1, None]),
    "string array": np.array(["1", "2"]),
    "dates": np.array([1, 2], "datetime64[s]"),
    "duration": np.timedelta64(1, "ns"),
    "masked": MASKED,
    "masked constant": np.ma.masked,
    "masked 0-d": np.ma.array(1, mask=True),
    "masked rows": [MASKED] * 3,
    "masked last row": [[0, 1, 2], (0, 1, 2), MASKED],
    "masked element": [0, np.ma.masked, 2],
    "masked in a deque": collections.deque([MASKED] * 3),
}
# Each of these is right somewhere.
ODD = {
    **{
        repr(each): each for each in (None, ..., True, -1, 0, 2, 7, -7, 1.5, 1j, math.nan, math.inf)
    },
    **{repr(each): each for each in ("", (), [], (0, 0), (-1, -1), (2, 7), [1.5], (1, 2, 3))},
    "2**62": 2**62,
    "2**64": 2**64,
    "-10**30": -(10**30),
    "10**400": 10**400,
    "overflowing product": (2**40, 2**40),
    "65 ones": (1,) * 65,
    "fraction": fractions.Fraction(1, 2),
    "float16": np.ones(3, np.float16),
    "NumPy integer": np.uint8(1),
    "NumPy vector": np.array([1, 0]),
    "dtype": xp.int8,
    "complex dtype": xp.complex64,
    "bool dtype": xp.bool,
    "str dtype": str,
    "0-d": Ours(1),
    "0-d float": Ours(1.5),
    "empty": Ours(np.zeros((0, 3))),
    "empty vector": Ours(np.zeros(0, int)),
    "other shape": Ours(np.ones((2, 5))),
    "64 axes": Ours(np.ones((1,) * 64)),
    "complex": Ours(np.eye(3) * 1j),
    "mask": MASK,
    "integers": INTEGERS,
    "vector": VECTOR,
}
VALUES = NONSENSE | ODD


def _members(prefix, owner, names):
    found = {prefix + name: getattr(owner, name) for name in names}
    return {name: each for name, each in found.items() if inspect.isfunction(each)}


def _methods(kind):
    names = [name for name in dir(kind) if name[0] != "_" or name[:2] == "__"]
    return _members(f"{kind.__name__}.", kind, [x for x in names if not PROTOCOLS.fullmatch(x)])


def _functions():
    found = _members("", xp, xp.__all__) | {"Device": xp.Device}
    for name in ("linalg", "fft", "random", "special", "memory", "pointers"):
        module = getattr(xp, name)
        found |= _members(f"{name}.", module, module.__all__)
    found |= _members("", xp.lib.stride_tricks, xp.lib.stride_tricks.__all__)
    for kind in (GPUArray, xp.Device, xp.random.Generator, type(xp.__array_namespace_info__())):
        found |= _methods(kind)
    return {name: found[name] for name in sorted(found) if not LEFT_OUT.fullmatch(name)}


FUNCTIONS = _functions()
_SELVES = {
    "Device": xp.get_device,
    "Generator": lambda: xp.random.default_rng(0),
    "Info": xp.__array_namespace_info__,
}


def parameters(name):
    """Return the parameters that a caller chooses."""
    every = inspect.signature(FUNCTIONS[name]).parameters.values()
    return [each for each in every if each.name != "self" and each.kind != each.VAR_KEYWORD]


def call(name, /, **changes):
    """Call a function validly, but for `changes`. Of a ``*parameter`` the last is changed."""
    special, args, options = SPECIAL.get(name, {}), [], {}
    if (owner := name.partition(".")[0]) in _SELVES and owner != name:
        args.append(_SELVES[owner]())
    elif owner == "GPUArray":
        args.append(special.get("self", MATRIX))
    for each in parameters(name):
        if each.kind == each.VAR_POSITIONAL:
            values = special.get(each.name, VALID.get(each.name, []))
            args += [*values[:-1], changes[each.name]] if each.name in changes else values
            continue
        default = VALID.get(each.name) if each.default is each.empty else each.default
        value = changes.get(each.name, special.get(each.name, default))
        if each.kind == each.KEYWORD_ONLY:
            options[each.name] = realized(value)
        else:
            args.append(value)
    return FUNCTIONS[name](*realized(args), **options)
