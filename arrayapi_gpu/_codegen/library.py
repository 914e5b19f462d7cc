"""Type names, and the helper functions in `cl/`, instantiated for the dtypes a kernel uses.

A `.cl` file is a list of sections, each opened by `//: names kinds [scalar|vector]`. The
section defines `<name>_$N` for each of its comma-separated names (`$NAME`), for the dtype kinds
listed. The same text serves scalars and vectors, so it selects with `?:` and branches only
on `ANY`, to skip work whose result no lane would select.
Sections and the operation table may use:

    $T  the value type            $N     the dtype's suffix, such as f32
    $S  the type in memory        $BITS  its width
    $B  the type of a boolean     $F     the suffix of a floating literal
    $I  a signed integer as wide  $M     the type of a comparison's result
    $U  an unsigned one as wide   $W     one that C does not promote to int
    $R  a complex's real type     $RN    that type's suffix
    $MAX, $TINY, $EPS  a float's largest value, its smallest normal one, and its epsilon

For a complex dtype all but `$T` and `$N` describe its real part.
"""

import re
from functools import cache
from importlib.resources import files
from string import Template

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}
_FLOATS = {4: "float", 8: "double"}
_BY_SUFFIX = {f"{dtype.kind}{8 * dtype.itemsize}": dtype for dtype in dt.ALL}
_REFERENCE = re.compile(rf"\b(\w+)_({'|'.join(_BY_SUFFIX)})\b")


@cache
def placeholders(dtype: DType, lanes: int) -> dict[str, str]:
    width = str(lanes) if lanes > 1 else ""
    real = dt.real_part(dtype)
    integer = _INTEGERS[real.itemsize]
    stored = _FLOATS[real.itemsize] if real.kind == "f" else "u" * (real.kind == "u") + integer
    suffix = f"{dtype.kind}{8 * dtype.itemsize}"
    limits = "FLT" if real.itemsize == 4 else "DBL"
    return {
        "T": f"complex_{suffix}" if dtype.kind == "c" else stored + width,
        "N": suffix,
        "S": stored,
        "BITS": str(8 * real.itemsize),
        "B": "char" + width,
        "F": "f" if real.itemsize == 4 else "",
        "I": integer + width,
        "M": integer + width if width else "int",
        "U": f"u{integer}{width}",
        "W": f"u{integer}{width}" if width or real.itemsize > 2 else "uint",
        "R": stored + width,
        "RN": f"{real.kind}{8 * real.itemsize}",
        "MAX": f"{limits}_MAX",
        "TINY": f"{limits}_MIN",
        "EPS": f"{limits}_EPSILON",
    }


def expand(template: str, dtype: DType, lanes: int, **names: str) -> str:
    return Template(template).substitute(placeholders(dtype, lanes), **names)


def with_helpers(code: str, lanes: int, own: dict[tuple[str, str], str] | None = None) -> str:
    """Put the prelude and every helper that `code` needs, in order of need, before it.

    `own` replaces sections, by name and dtype kind.
    """
    defined: dict[tuple[str, str], str] = {}
    sections = _sections(lanes > 1) | (own or {})

    def define_all(text: str, within: tuple[str, str] | None) -> None:
        for reference in _REFERENCE.findall(text):
            name, dtype = reference[0], _BY_SUFFIX[reference[1]]
            if reference != within and reference not in defined:
                helper = expand(sections[name, dtype.kind], dtype, lanes, NAME=name)
                define_all(helper, reference)
                defined[reference] = helper

    define_all(code, None)
    body = "\n\n".join([*defined.values(), code])
    doubles = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" if "double" in body else ""
    return f"{doubles}{sections['prelude', 'b']}\n\n{body}\n"


@cache
def _sections(vector: bool) -> dict[tuple[str, str], str]:
    sections: dict[tuple[str, str], str] = {}
    for file in (files(__package__) / "cl").iterdir():
        for section in re.split(r"^//: ", file.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            header, text = section.split("\n", 1)
            names, kinds, *mode = header.split()
            if mode in ([], ["vector" if vector else "scalar"]):
                sections |= {(n, kind): text.strip() for n in names.split(",") for kind in kinds}
    return sections
