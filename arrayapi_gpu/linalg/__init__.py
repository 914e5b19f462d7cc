"""The standard's `linalg` extension. `LinAlgError` is NumPy's own class."""

from numpy.linalg import LinAlgError

from arrayapi_gpu._namespace.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from arrayapi_gpu.linalg._decompositions import (
    eig,
    eigh,
    eigvals,
    eigvalsh,
    lstsq,
    matrix_rank,
    pinv,
    qr,
    svd,
    svdvals,
)
from arrayapi_gpu.linalg._norms import matrix_norm, vector_norm
from arrayapi_gpu.linalg._products import cross, diagonal, matrix_power, outer, trace
from arrayapi_gpu.linalg._solvers import cholesky, det, inv, slogdet, solve

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]
