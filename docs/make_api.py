"""Write api.md from the package's signatures and docstrings. It needs the `dask` extra."""

import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arrayapi_gpu as xp

PAGE = Path(__file__).with_name("api.md")
# Each public module, and the page that explains it.
MODULES = {
    "arrayapi_gpu": "tutorial",
    "arrayapi_gpu.linalg": "routines",
    "arrayapi_gpu.fft": "routines",
    "arrayapi_gpu.random": "functions",
    "arrayapi_gpu.special": "functions",
    "arrayapi_gpu.lib.stride_tricks": "functions",
    "arrayapi_gpu.intrinsics": "kernels",
    "arrayapi_gpu.memory": "memory",
    "arrayapi_gpu.pointers": "pointers",
    "arrayapi_gpu.opencl": "sharing",
    "arrayapi_gpu.dask": "interop",
    "arrayapi_gpu.backends": "backends",
    "arrayapi_gpu.testing": "testing",
}
# Classes that are not exported, but whose instances public functions return.
_RETURNED = {"arrayapi_gpu": [type(xp.stats()), type(xp.__array_namespace_info__())]}
_INTRODUCTION = """# API reference

Every public name, with its parameters and its docstring. `help()` and editors also show the types.
`python docs/make_api.py` writes this page, and a test fails if it is out of date.
"""


class _Text(str):
    """A default value, as a signature should show it."""

    __repr__ = str.__str__


def _default(value: Any) -> Any:
    if value is inspect.Parameter.empty:
        return value
    text = value.__name__ if isinstance(value, type) else repr(value)
    # A sentinel's address changes from run to run.
    return _Text("..." if text.startswith("<") else text)


def _parameters(function: Any, *, is_method: bool) -> str:
    listed = [*inspect.signature(function).parameters.values()][is_method:]
    bare = [each.replace(annotation=each.empty, default=_default(each.default)) for each in listed]
    return str(inspect.Signature(bare))


def _prose(documented: Any) -> str:
    return " ".join((documented.__doc__ or "").replace("``", "`").split())


def _table(rows: dict[str, str]) -> list[str]:
    cells = [(f"`{name}`", text.replace("|", r"\|")) for name, text in rows.items()]
    lines = [f"| {name} | {text} |" for name, text in cells]
    return ["\n".join(["| name | what it does |", "|---|---|", *lines])] if rows else []


def _listed(heading: str, names: list[str]) -> list[str]:
    return [f"{heading}: {', '.join(f'`{name}`' for name in names)}."] if names else []


def _members(cls: type) -> dict[str, Any]:
    """Return what this package defines for a class, with None for a mere field."""
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith(xp.__name__):
            found |= dict.fromkeys(inspect.get_annotations(base)) | dict(vars(base))
    return found


def _class(cls: type, neighbours: list[type]) -> Iterator[str]:
    members, rows, attributes, methods = _members(cls), {}, [], []
    bases = [each for each in cls.__bases__ if each in neighbours]
    inherited = {name for base in bases for name in _members(base)} - vars(cls).keys()
    maker = members.get("__init__") or members.get("__new__")
    is_made_by_users = cls is not xp.GPUArray and not getattr(cls, "_is_protocol", False)
    if maker and is_made_by_users and cls not in _RETURNED[xp.__name__]:
        yield f"### `{cls.__name__}{_parameters(inspect.unwrap(maker), is_method=True)}`"
    else:
        yield f"### `{cls.__name__}`"
    if cls.__module__.startswith(xp.__name__):
        yield from filter(None, [_prose(cls)])
    else:
        yield f"`{cls.__module__}.{cls.__name__}` itself."
    for name, member in sorted(members.items()):
        if name in inherited or (name.startswith("_") and name != "__call__"):
            continue
        if inspect.isfunction(function := getattr(member, "__func__", member)):
            parameters = _parameters(function, is_method=not isinstance(member, staticmethod))
            if function.__doc__:
                rows[name + parameters] = _prose(function)
            else:
                methods.append(name + parameters)
        elif isinstance(member, property) and member.__doc__:
            rows[name] = _prose(member)
        else:
            attributes.append(name)
    yield from _listed("Has the members of", [base.__name__ for base in bases])
    yield from _listed("Attributes", attributes)
    yield from _listed("Methods", methods)
    yield from _table(rows)


def section(name: str) -> str:
    """Return the part of the page about one module."""
    module, page = importlib.import_module(name), MODULES[name]
    functions, classes, others = {}, [], []
    for each in sorted(module.__all__, key=lambda each: (each.lower(), each)):
        value = getattr(module, each)
        if inspect.isfunction(value):
            functions[each + _parameters(value, is_method=False)] = _prose(value)
        elif inspect.isclass(value):
            classes.append(value)
        elif not inspect.ismodule(value):
            others.append(each)
    parts = [f"## {name}", f"{_prose(module)} See [{page}.md]({page}.md)."]
    parts += [*_table(functions), *_listed("Constants and type aliases", others)]
    for cls in (*classes, *_RETURNED.get(name, ())):
        parts += _class(cls, classes)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    links = ", ".join(f"[{name}](#{name.replace('.', '')})" for name in MODULES)
    PAGE.write_text("\n".join([_INTRODUCTION, links + "\n", *map(section, MODULES)]), "utf-8")
