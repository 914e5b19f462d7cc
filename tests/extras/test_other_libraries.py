"""einops, array-api-extra and matplotlib take a `GPUArray`."""

import io

import array_api_extra as xpx
import numpy as np
import pytest
from einops import array_api as einops
from matplotlib.figure import Figure

import arrayapi_gpu as xp

VALUES = np.random.default_rng(0).normal(size=(4, 6, 8))

CALLS = {
    "rearrange": lambda x: einops.rearrange(x, "b (h p) w -> (b p) w h", p=2),
    "rearrange a list": lambda x: einops.rearrange([x[0], x[2]], "n h w -> h (n w)"),
    "reduce by mean": lambda x: einops.reduce(x, "b (h 2) (w 2) -> b h w", "mean"),
    "reduce by max": lambda x: einops.reduce(x, "b h w -> w b", "max"),
    "repeat": lambda x: einops.repeat(x, "b h w -> b (h 2) w c", c=3),
    "pack": lambda x: einops.pack([x, x[:, 0]], "b * w")[0],
    "unpack": lambda x: einops.unpack(x, [(2, 2), (2,)], "b * w")[0],
    "apply_where": lambda x: xpx.apply_where(x > 0, x, lambda v: v**0.5, fill_value=0),
    "at": lambda x: xpx.at(x)[x < 0].set(1, copy=True),
    "at add": lambda x: xpx.at(x)[1, ::2].add(1, copy=True),
    "atleast_nd": lambda x: xpx.atleast_nd(x, ndim=5),
    "cov": lambda x: xpx.cov(x[0]),
    "create_diagonal": lambda x: xpx.create_diagonal(x[0], offset=1),
    "isclose": lambda x: xpx.isclose(x, x[::-1], atol=1),
    "isin": lambda x: xpx.isin(x // 1, x[0, 0] // 1),
    "kron": lambda x: xpx.kron(x[0], x[1]),
    "nan_to_num": lambda x: xpx.nan_to_num(xpx.at(x)[x < 0].set(np.nan, copy=True)),
    "nunique": lambda x: xpx.nunique(x // 1),
    "one_hot": lambda x: xpx.one_hot((x > 0) * 2, 3),
    "pad": lambda x: xpx.pad(x, 2, constant_values=7),
    "setdiff1d": lambda x: xpx.setdiff1d(x // 0.5, x[0, 0] // 0.5),
    "sinc": lambda x: xpx.sinc(x),
}


@pytest.mark.parametrize("name", CALLS)
def test_call_gives_what_it_gives_with_numpy(each_schedule, name):
    result, expected = CALLS[name](xp.asarray(VALUES)), CALLS[name](VALUES)
    assert result.device is each_schedule
    np.testing.assert_allclose(xp.asnumpy(result), expected, rtol=1e-12, atol=1e-15, strict=True)


PLOTS = {
    "plot": lambda axes, x: axes.plot(x[0], x[1], x[2]),
    "plot columns": lambda axes, x: axes.plot(x),
    "scatter": lambda axes, x: axes.scatter(x[0], x[1], c=x[2], s=40 * x[3] ** 2),
    "bar": lambda axes, x: axes.bar(x[0], x[1]),
    "errorbar": lambda axes, x: axes.errorbar(x[0], x[1], abs(x[2])),
    "fill_between": lambda axes, x: axes.fill_between(x[0], x[1], x[2]),
    "hist": lambda axes, x: axes.hist(x[0]),
    "imshow": lambda axes, x: axes.imshow(x, vmax=x.max() / 2),
    "contourf": lambda axes, x: axes.contourf(x),
    "pcolormesh": lambda axes, x: axes.pcolormesh(x),
}


def pixels(name, values):
    figure, image = Figure(figsize=(2, 2)), io.BytesIO()
    PLOTS[name](figure.subplots(), values)
    figure.savefig(image, format="raw")
    return np.frombuffer(image.getvalue(), np.uint8)


@pytest.mark.parametrize("name", PLOTS)
def test_matplotlib_draws_the_same_picture(name):
    assert np.array_equal(pixels(name, xp.asarray(VALUES[0]) * 2), pixels(name, VALUES[0] * 2))
