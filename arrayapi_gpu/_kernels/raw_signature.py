"""Reading the signature of a kernel in OpenCL C, which not every backend can ask its driver for."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._codegen import library
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._layout import Shape

C_NAMES = {each: library.expand("$S", each, 1) for each in dt.ALL if each.kind in "iuf"}
_DTYPES = {name: dtype for dtype, name in C_NAMES.items()}
_COMMENT_OR_STRING = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_ATTRIBUTE = r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)"
_ALIASES = (
    r"^[ \t]*#[ \t]*define[ \t]+(?P<name>\w+)(?![\w(])(?P<meaning>[\w \t*]*)$",
    r"\btypedef\s(?P<meaning>[\w\s*]+?)\b(?P<name>\w+)\s*;",
)
_SPACES = ("global", "local", "constant")
_QUALIFIERS = (*_SPACES, "private", "const", "volatile", "restrict", "signed", "*")
# With these, a work-item can tell that others were added as padding and left early.
_SEES_PADDING = re.compile(r"barrier|get_global_size|work_group_(?!size)|sub_group_")


class Parameter(NamedTuple):
    declaration: str
    name: str
    # The address space of a pointer, or None for a value.
    space: str | None
    # None for void, a struct, or a type that only the preprocessor can tell.
    dtype: DType | None
    lanes: int
    is_const: bool

    @property
    def nbytes(self) -> int:
        """The size of the value, or of what it points to. A vector of 3 is as large as one of 4."""
        return (self.lanes + (self.lanes == 3)) * (self.dtype.itemsize if self.dtype else 1)


@dataclass(frozen=True)
class Signature:
    source: str
    parameters: list[Parameter]
    # Where the list of parameters starts and ends, and where the body starts.
    start: int
    end: int
    body: int
    required_group: Shape | None
    can_be_padded: bool

    def rewritten(self, declarations: list[str], prologue: str) -> str:
        """Return the source with other parameters, and more code, on the same line numbers."""
        source, lines = self.source, self.source.count("\n", self.start, self.end)
        listed = ", ".join(declarations) + "\n" * lines
        return (
            source[: self.start]
            + listed
            + source[self.end : self.body]
            + prologue
            + source[self.body :]
        )


def read(source: str, name: str) -> Signature:
    code = _COMMENT_OR_STRING.sub(_blank, source)
    bare = re.sub(_ATTRIBUTE, _blank, code)
    kernels = list(re.finditer(r"\b(?:__)?kernel\s+void\s+(\w+)\s*\(([^(){}#]*)\)\s*\{", bare))
    found = [each for each in kernels if each[1] == name]
    if len(found) != 1:
        names = ", ".join(each[1] for each in kernels) or "none"
        raise ValueError(
            f"the source must define `kernel void {name}(...)` once, and not through a macro; "
            f"its kernels are: {names}"
        )
    (match,), aliases = found, _aliases(bare)
    texts = [] if match[2].strip() in ("", "void") else match[2].split(",")
    heading = code[max(code.rfind(end, 0, match.start()) for end in "};") + 1 : match.end()]
    required = re.search(r"reqd_work_group_size\s*\(([^()]*)\)", heading)
    extents = _expanded(required[1], aliases) if required else []
    return Signature(
        source,
        [_parameter(text, aliases) for text in texts],
        *match.span(2),
        match.end(),
        tuple(map(int, extents)) if extents and all(map(str.isdecimal, extents)) else None,
        not _SEES_PADDING.search(bare),
    )


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _aliases(code: str) -> dict[str, str]:
    """Return the macros and typedefs that are mere words, and have one meaning."""
    found = [match for pattern in _ALIASES for match in re.finditer(pattern, code, re.MULTILINE)]
    counts = Counter(match["name"] for match in found)
    return {match["name"]: match["meaning"] for match in found if counts[match["name"]] == 1}


def _expanded(text: str, aliases: dict[str, str]) -> list[str]:
    words: list[str] = []
    for word in re.findall(r"\w+|\*", text):
        others = {name: meaning for name, meaning in aliases.items() if name != word}
        words += _expanded(aliases[word], others) if word in aliases else [word.strip("_")]
    return words


def _parameter(text: str, aliases: dict[str, str]) -> Parameter:
    declaration = " ".join(re.sub(r"(\w+)\s*\[[^\]]*\]", r"*\1", text).split())
    if not (parts := re.fullmatch(r"(.+?)\b(\w+)", declaration)):
        raise ValueError(f"cannot read the parameter {declaration!r}; write out its type and name")
    words = _expanded(parts[1], aliases)
    pointee = words[: words.index("*")] if "*" in words else words
    spelled = " ".join(word for word in pointee if word not in _QUALIFIERS)
    spelled = re.sub(r"(?<=short|.long) int$", "", f" {spelled}").strip().replace("unsigned ", "u")
    stem = spelled.rstrip("0123456789")
    dtype = _DTYPES.get({"unsigned": "uint"}.get(stem, stem))
    space = next((word for word in pointee if word in _SPACES), None)
    lanes = int(spelled[len(stem) :] or 1) if dtype else 1
    is_const = "const" in pointee or space == "constant"
    return Parameter(declaration, parts[2], space, dtype, lanes, is_const)
