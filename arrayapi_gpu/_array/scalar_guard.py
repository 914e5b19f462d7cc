"""The scalar guard, which watches single elements cross between a device and the host.

An element remembers its origin, the storage that it came from, and so does a 0-d result computed
from it. Arrays with any axes pay nothing.
"""

import functools
import inspect
import itertools
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Generator, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any, TypeAlias, TypeVar, cast

from arrayapi_gpu import _forks, _settings
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor

# Weak, since an element must not keep a whole array alive.
Origin: TypeAlias = weakref.ref[LazyTensor]
FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

_WARN_AFTER = 1000
_ADVICE = (
    "Each such access is a trip between the host and the device: work on whole arrays, "
    "fetch everything once with asnumpy(x), or permit it in a `with allowscalar(True):` block"
)


class ScalarIndexingError(RuntimeError):
    """A single element crossed between a device and the host under ``allowscalar(False)``."""


class ScalarIndexingWarning(RuntimeWarning):
    """Many elements of one array crossed between a device and the host one at a time."""


@dataclass(eq=False)
class _Call:
    """A call of `allowscalar`. Until it is known to be a bare one, only its `thread` obeys it."""

    allowed: bool | None
    thread: int | None


_lock = _forks.global_lock()
_calls = [_Call({"0": False, "1": True, None: None}[_settings.allowscalar], None)]
_scopes: ContextVar[tuple[bool | None, ...]] = ContextVar("allowscalar", default=())
_accesses: weakref.WeakKeyDictionary[LazyTensor, Iterator[int]] = weakref.WeakKeyDictionary()


class ScalarPolicy:
    """What `allowscalar` returns: a context manager and a decorator.

    If it is dropped or displayed without having been used as either, the call was a bare one.
    Waiting for that keeps other threads from ever seeing the setting of a `with` block.
    """

    def __init__(self, allowed: bool | None) -> None:
        self._call = _Call(allowed, threading.get_ident())
        with _lock:
            _calls.append(self._call)

    def _publish(self) -> None:
        with _lock:
            if self._call in _calls:
                self._call.thread = None
                del _calls[: _calls.index(self._call)]

    def _withdraw(self) -> None:
        with _lock:
            if self._call.thread is not None and self._call in _calls:
                _calls.remove(self._call)

    def __del__(self) -> None:
        self._publish()

    def __repr__(self) -> str:
        # An interactive prompt shows the result of a bare call, and then keeps it.
        if _is_interactive():
            self._publish()
        return f"allowscalar({self._call.allowed})"

    def __enter__(self) -> None:
        self._withdraw()
        _scopes.set((*_scopes.get(), self._call.allowed))

    def __exit__(self, *exception: object) -> None:
        _scopes.set(_scopes.get()[:-1])

    def __call__(self, function: FunctionT, /) -> FunctionT:
        self._withdraw()
        if inspect.isasyncgenfunction(function):
            raise TypeError("allowscalar cannot decorate an async generator; use `with` inside it")

        def call(*args: Any, **options: Any) -> Any:
            with self:
                return function(*args, **options)

        async def wait(*args: Any, **options: Any) -> Any:
            with self:
                return await function(*args, **options)

        def generate(*args: Any, **options: Any) -> Generator[Any, Any, Any]:
            return (yield from self._stepwise(function(*args, **options)))

        wrapper: Callable[..., Any] = call
        if inspect.iscoroutinefunction(function):
            wrapper = wait
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        return cast(FunctionT, functools.wraps(function)(wrapper))

    def _stepwise(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Run a generator under this policy, and its consumer under the consumer's own."""
        resume: Callable[[Any], Any] = generator.send
        received = None
        while True:
            try:
                with self:
                    item = resume(received)
            except StopIteration as stop:
                return stop.value
            try:
                resume, received = generator.send, (yield item)
            except BaseException as error:
                resume, received = generator.throw, error


def allowscalar(allowed: bool | None = True, /) -> ScalarPolicy:
    """Allow or forbid single elements to cross to or from the host; None restores the default.

    A bare call holds for the whole process, and a `with` block or a decorator only for its thread
    or task. The default allows them, and warns after 1,000 accesses to one array.
    """
    if allowed is not None and not isinstance(allowed, bool):
        raise TypeError(f"allowscalar takes True, False or None, got {allowed!r}")
    return ScalarPolicy(allowed)


def assertscalar(op: str, /) -> None:
    """Count another library's operation `op` as an access to one element, under `allowscalar`."""
    if not isinstance(op, str):
        raise TypeError(f"assertscalar takes the name of an operation, got {op!r}")
    if _is_counted(op):
        _count(op, _uses(op))


@functools.lru_cache(maxsize=256)
def _uses(op: str) -> Iterator[int]:
    return itertools.count(1)


def origin_in(tensor: Tensor) -> Origin | None:
    """Return the origin of an element of `tensor`, unless it is alone or already on the host."""
    if type(tensor) is LazyTensor:
        storage = tensor.base or tensor
        if storage.shape and max(storage.shape) > 1:
            return weakref.ref(storage)
    return None


def access(origin: Origin | None, op: str) -> None:
    """Note that a value with this origin is about to cross."""
    if origin is not None and _is_counted(op) and (storage := origin()) is not None:
        _count(op, _accesses.get(storage) or _accesses.setdefault(storage, itertools.count(1)))


def _policy() -> bool | None:
    if scopes := _scopes.get():
        return scopes[-1]
    for call in _calls[:0:-1]:
        if call.thread in (None, threading.get_ident()):
            return call.allowed
    return _calls[0].allowed


def _is_counted(op: str) -> bool:
    allowed = _policy()
    if allowed is False:
        raise ScalarIndexingError(f"{op} is forbidden by allowscalar(False). {_ADVICE}")
    return allowed is None


def _is_interactive() -> bool:
    # Python's prompt, IPython and Jupyter all define it.
    return hasattr(sys, "ps1")


def _count(op: str, accesses: Iterator[int]) -> None:
    if next(accesses) == _WARN_AFTER and not _is_interactive():
        message = f"{_WARN_AFTER} single elements were accessed, the last by {op}. {_ADVICE}"
        warnings.warn(message, ScalarIndexingWarning, stacklevel=_level_of_user())


def _level_of_user() -> int:
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("arrayapi_gpu", "numpy"):
        level, frame = level + 1, frame.f_back
    return level
