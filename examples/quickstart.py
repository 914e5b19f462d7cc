"""Price options with plain array code, and time the same function on NumPy."""

import timeit
from typing import Any

import numpy as np

import arrayapi_gpu as xp


def call_prices(lib: Any, spot: Any, strike: Any, years: Any) -> Any:
    """Black-Scholes at 2% interest and 30% volatility, with tanh for the normal distribution."""

    def normal_cdf(z: Any) -> Any:
        return 0.5 + 0.5 * lib.tanh(0.7978846 * (z + 0.044715 * z * z * z))

    spread = 0.3 * lib.sqrt(years)
    z = (lib.log(spot / strike) + 0.065 * years) / spread
    return spot * normal_cdf(z) - strike * lib.exp(-0.02 * years) * normal_cdf(z - spread)


def main() -> None:
    on_host = np.random.default_rng(0).uniform(0.5, 2, (3, 4_000_000)).astype(np.float32)
    on_device = xp.asarray(on_host)
    xp.info()

    prices = call_prices(xp, *on_device)
    print(f"\n{xp.explain(prices)}\n\n{prices!r}")
    np.testing.assert_allclose(xp.asnumpy(prices), call_prices(np, *on_host), atol=1e-5)

    # Without `synchronize` the clock would stop before the work is done.
    ours = min(timeit.repeat(lambda: xp.synchronize(call_prices(xp, *on_device)), number=1))
    numpy = min(timeit.repeat(lambda: call_prices(np, *on_host), number=1))
    print(
        f"\n{prices.device}: {1e3 * ours:.1f} ms, NumPy: {1e3 * numpy:.1f} ms, "
        f"speed-up: {numpy / ours:.1f}x"
    )


if __name__ == "__main__":
    main()
