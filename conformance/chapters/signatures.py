"""That every name of the standard exists, and takes its arguments in the standard's way."""

import ast
import inspect
import operator
from typing import Any

from conformance.chapters.elementwise import RULES
from conformance.checks import Chapter
from conformance.trial import Trial

CHAPTER = Chapter("signatures")

_PLACED = "dtype=None, device=None"
_REDUCED = "axis=None, keepdims=False"
_NORM = "norm='backward'"
_MAIN = {
    " ".join(name for name in RULES if RULES[name].operands == 1): "x, /",
    " ".join(name for name in RULES if RULES[name].operands == 2): "x1, x2, /",
    "nonzero unique_all unique_counts unique_inverse unique_values": "x, /",
    "clip": "x, /, min=None, max=None",
    "arange": f"start, /, stop=None, step=1, *, {_PLACED}",
    "asarray": f"obj, /, *, {_PLACED}, copy=None",
    "empty ones zeros": f"shape, *, {_PLACED}",
    "empty_like ones_like zeros_like": f"x, /, *, {_PLACED}",
    "eye": f"n_rows, n_cols=None, /, *, k=0, {_PLACED}",
    "from_dlpack": "x, /, *, device=None, copy=None",
    "full": f"shape, fill_value, *, {_PLACED}",
    "full_like": f"x, /, fill_value, *, {_PLACED}",
    "linspace": f"start, stop, /, num, *, {_PLACED}, endpoint=True",
    "meshgrid": "*arrays, indexing='xy'",
    "tril triu": "x, /, *, k=0",
    "astype": "x, dtype, /, *, copy=True, device=None",
    "can_cast": "from_, to, /",
    "finfo iinfo": "type, /",
    "isdtype": "dtype, kind",
    "result_type broadcast_arrays broadcast_shapes": "*args",
    "take": "x, indices, /, *, axis=None",
    "take_along_axis": "x, indices, /, *, axis=-1",
    "__array_namespace_info__": "",
    "broadcast_to": "x, /, shape",
    "concat stack unstack": "x, /, *, axis=0",
    "expand_dims squeeze": "x, /, axis",
    "flip": "x, /, *, axis=None",
    "moveaxis": "x, source, destination, /",
    "permute_dims": "x, /, axes",
    "repeat": "x, repeats, /, *, axis=None",
    "reshape": "x, /, shape, *, copy=None",
    "roll": "x, /, shift, *, axis=None",
    "tile": "x, repetitions, /",
    "argmax argmin count_nonzero max mean min all any": f"x, /, *, {_REDUCED}",
    "searchsorted": "x1, x2, /, *, side='left', sorter=None",
    "where": "condition, x1, x2, /",
    "isin": "x1, x2, /, *, invert=False",
    "argsort sort": "x, /, *, axis=-1, descending=False, stable=True",
    "cumulative_prod cumulative_sum": "x, /, *, axis=None, dtype=None, include_initial=False",
    "prod sum": f"x, /, *, dtype=None, {_REDUCED}",
    "std var": f"x, /, *, correction=0.0, {_REDUCED}",
    "diff": "x, /, *, axis=-1, n=1, prepend=None, append=None",
}
_PRODUCTS = {
    "matmul": "x1, x2, /",
    "matrix_transpose": "x, /",
    "tensordot": "x1, x2, /, *, axes=2",
    "vecdot": "x1, x2, /, *, axis=-1",
}
_LINALG = {
    "cholesky": "x, /, *, upper=False",
    "cross": "x1, x2, /, *, axis=-1",
    "det eig eigh eigvals eigvalsh inv slogdet svdvals": "x, /",
    "diagonal": "x, /, *, offset=0",
    "matrix_norm": "x, /, *, keepdims=False, ord='fro'",
    "matrix_power outer solve": "x1, x2, /",
    "matrix_rank pinv": "x, /, *, rtol=None",
    "qr": "x, /, *, mode='reduced'",
    "svd": "x, /, *, full_matrices=True",
    "trace": "x, /, *, offset=0, dtype=None",
    "vector_norm": f"x, /, *, {_REDUCED}, ord=2",
}
_FFT = {
    "fft ifft rfft irfft hfft ihfft": f"x, /, *, n=None, axis=-1, {_NORM}",
    "fftn ifftn rfftn irfftn": f"x, /, *, s=None, axes=None, {_NORM}",
    "fftfreq rfftfreq": f"n, /, *, d=1.0, {_PLACED}",
    "fftshift ifftshift": "x, /, *, axes=None",
}
_INFO = {
    "capabilities default_device devices": "",
    "default_dtypes": "*, device=None",
    "dtypes": "*, device=None, kind=None",
}
_ARRAY = {
    "__abs__ __neg__ __pos__ __invert__ __dlpack_device__": "",
    "__bool__ __complex__ __float__ __index__ __int__": "",
    "__add__ __sub__ __mul__ __truediv__ __floordiv__ __mod__ __pow__ __matmul__": "other, /",
    "__and__ __or__ __xor__ __lshift__ __rshift__ __getitem__": "other, /",
    "__eq__ __ne__ __lt__ __le__ __gt__ __ge__": "other, /",
    "__setitem__": "key, value, /",
    "__array_namespace__": "*, api_version=None",
    "__dlpack__": "*, stream=None, max_version=None, dl_device=None, copy=None",
    "to_device": "device, /, *, stream=None",
}
_TABLES = {
    "": _MAIN | _PRODUCTS,
    "linalg.": _LINALG | _PRODUCTS,
    "fft.": _FFT,
    "info.": _INFO,
    "array.": _ARRAY,
}
SIGNATURES = {
    prefix + name: parameters
    for prefix, table in _TABLES.items()
    for names, parameters in table.items()
    for name in names.split()
}


def _find(t: Trial) -> Any:
    owners = {"info": t.target.info, "array": t.xp.zeros((2,), device=t.device)}
    owner = owners.get(t.name.partition(".")[0])
    return operator.attrgetter(t.name)(t.xp) if owner is None else getattr(owner, t.short_name)


def _compare(actual: inspect.Signature, wanted: ast.arguments) -> None:
    """Bind the standard's parameters in each way that it allows, and compare the defaults."""
    positional = [each.arg for each in wanted.posonlyargs + wanted.args]
    required = len(positional) - len(wanted.defaults)
    keywords = {each.arg: each.arg for each in wanted.kwonlyargs}
    actual.bind(*positional[:required], *["any"] * 3 if wanted.vararg else ())
    bound = actual.bind(*positional, **keywords).arguments
    named = {each.arg: each.arg for each in wanted.args} | keywords
    if bound != actual.bind(*positional[: len(wanted.posonlyargs)], **named).arguments:
        raise TypeError("the parameters are in another order")
    optional = [*positional[required:], *keywords]
    defaults: dict[str, Any] = dict(
        zip(optional, [*wanted.defaults, *wanted.kw_defaults], strict=True)
    )
    for key, name in bound.items():
        if name in optional and actual.parameters[key].default != ast.literal_eval(defaults[name]):
            raise TypeError(f"{name} has another default")


@CHAPTER.check(*SIGNATURES, max_examples=1)
def signature(t: Trial) -> None:
    function, wanted = _find(t), SIGNATURES[t.name]
    try:
        actual = inspect.signature(function)
    except ValueError:
        # A builtin may have no signature; the other chapters still call it.
        return
    parsed: Any = ast.parse(f"lambda {wanted}: 0", mode="eval").body
    try:
        _compare(actual, parsed.args)
    except TypeError as error:
        raise AssertionError(f"{error}: it takes {actual}, expected ({wanted})") from None
