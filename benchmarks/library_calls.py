"""Unedited SciPy and scikit-learn calls, as workloads. They need ``SCIPY_ARRAY_API=1``."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import special, stats
from sklearn import decomposition, metrics, mixture, preprocessing

from benchmarks.workloads import Array, Maker, Run, Workload, rows

WORKLOADS: dict[str, Workload] = {}
_CLUSTERS, _FEATURES = 4, 8


def call(make: Maker) -> Callable[[Run], Run]:
    def register(function: Run) -> Run:
        def run(xp: Any, *arrays: Array) -> Any:
            # NumPy arrays get scikit-learn's default, which is what their users run.
            with sklearn.config_context(array_api_dispatch=xp is not np):
                return function(*arrays)

        WORKLOADS[function.__name__] = Workload("libraries", make, run, static_shapes=False)
        return function

    return register


def points(rng: np.random.Generator, n: int) -> list[NDArray[Any]]:
    """Make as many points as have `n` pairs."""
    return [rng.normal(size=(math.isqrt(n), 16))]


def spread_columns(rng: np.random.Generator, n: int) -> list[NDArray[Any]]:
    """Make columns of unlike variances, so that the principal axes are well defined."""
    return [rng.normal(size=(n // 32, 32)) * np.geomspace(1, 30, 32)]


def clusters(rng: np.random.Generator, n: int) -> list[NDArray[Any]]:
    """Make points with `n` coordinates relative to all the centres, and a guess at those."""
    centres = rng.normal(scale=3, size=(_CLUSTERS, _FEATURES))
    members = centres[rng.integers(_CLUSTERS, size=n // centres.size)]
    return [rng.normal(members), rng.normal(centres)]


@call(rows(1000, "float64"))
def logsumexp(x: Array) -> Array:
    return special.logsumexp(x, axis=1)


@call(rows(1000, "float64"))
def zscore(x: Array) -> Array:
    return stats.zscore(x, axis=1)


@call(rows(1000, "float64"))
def skew(x: Array) -> Array:
    return stats.skew(x, axis=1)


@call(lambda rng, n: [rng.normal(size=(max(n // 2000, 2), 1000)) for _ in range(2)])
def ttest_ind(a: Array, b: Array) -> tuple[Array, ...]:
    return tuple(stats.ttest_ind(a, b, axis=1))


@call(rows(32, "float64"))
def standard_scaler(x: Array) -> Array:
    return preprocessing.StandardScaler().fit_transform(x)


@call(points)
def rbf_kernel(x: Array) -> Array:
    return metrics.pairwise.rbf_kernel(x)


@call(spread_columns)
def pca(x: Array) -> Array:
    return decomposition.PCA(8).fit_transform(x)


@call(clusters)
def gaussian_mixture(x: Array, guess: Array) -> tuple[Array, ...]:
    model = mixture.GaussianMixture(
        _CLUSTERS, init_params="random", means_init=guess, random_state=0
    ).fit(x)
    return model.means_, model.covariances_
