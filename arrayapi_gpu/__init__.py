# ruff: noqa
"""An array API namespace that fuses plain eager code into kernels, on any vendor's device."""

from arrayapi_gpu import (
    _version as _version,
    backends as backends,
    fft as fft,
    linalg as linalg,
    pointers as pointers,
)
from arrayapi_gpu._array import GPUArray as GPUArray
from arrayapi_gpu import _dtypes
from arrayapi_gpu._dtypes import (
    complex64 as complex64,
    complex128 as complex128,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)
from arrayapi_gpu._errors import CompileError as CompileError, DeviceError as DeviceError
from arrayapi_gpu._namespace.constants import (
    e as e,
    inf as inf,
    nan as nan,
    newaxis as newaxis,
    pi as pi,
)
from arrayapi_gpu._namespace.control import (
    asnumpy as asnumpy,
    explain as explain,
    info as info,
    stats as stats,
    synchronize as synchronize,
)
from arrayapi_gpu._namespace.creation import (
    arange as arange,
    asarray as asarray,
    empty as empty,
    empty_like as empty_like,
    eye as eye,
    from_dlpack as from_dlpack,
    full as full,
    full_like as full_like,
    linspace as linspace,
    meshgrid as meshgrid,
    ones as ones,
    ones_like as ones_like,
    tril as tril,
    triu as triu,
    zeros as zeros,
    zeros_like as zeros_like,
)
from arrayapi_gpu._namespace.data_types import (
    astype as astype,
    can_cast as can_cast,
    finfo as finfo,
    iinfo as iinfo,
    isdtype as isdtype,
    result_type as result_type,
)
from arrayapi_gpu._namespace.elementwise import (
    abs as abs,
    acos as acos,
    acosh as acosh,
    add as add,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    bitwise_and as bitwise_and,
    bitwise_invert as bitwise_invert,
    bitwise_left_shift as bitwise_left_shift,
    bitwise_or as bitwise_or,
    bitwise_right_shift as bitwise_right_shift,
    bitwise_xor as bitwise_xor,
    ceil as ceil,
    clip as clip,
    conj as conj,
    copysign as copysign,
    cos as cos,
    cosh as cosh,
    divide as divide,
    equal as equal,
    exp as exp,
    expm1 as expm1,
    floor as floor,
    floor_divide as floor_divide,
    greater as greater,
    greater_equal as greater_equal,
    hypot as hypot,
    imag as imag,
    isfinite as isfinite,
    isinf as isinf,
    isnan as isnan,
    less as less,
    less_equal as less_equal,
    log as log,
    log1p as log1p,
    log2 as log2,
    log10 as log10,
    logaddexp as logaddexp,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    negative as negative,
    nextafter as nextafter,
    not_equal as not_equal,
    positive as positive,
    pow as pow,
    real as real,
    reciprocal as reciprocal,
    remainder as remainder,
    round as round,
    sign as sign,
    signbit as signbit,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    square as square,
    subtract as subtract,
    tan as tan,
    tanh as tanh,
    trunc as trunc,
)
from arrayapi_gpu._namespace.inspection import __array_namespace_info__ as __array_namespace_info__
from arrayapi_gpu._namespace.utility import all as all, any as any, diff as diff
from arrayapi_gpu._runtime.device import (
    Device as Device,
    devices as devices,
    get_device as get_device,
    set_device as set_device,
)
from arrayapi_gpu._version import __version__ as __version__
from arrayapi_gpu._namespace.indexing import *
from arrayapi_gpu._namespace.sorting import *
from arrayapi_gpu._namespace.sets import *
from arrayapi_gpu._namespace.linear_algebra import *
from arrayapi_gpu._namespace.searching import *
from arrayapi_gpu._namespace.statistical import *
from arrayapi_gpu._namespace.manipulation import *

bool = _dtypes.bool_
__array_api_version__ = _version.API_VERSIONS[-1]
