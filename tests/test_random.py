"""The generator follows its documented stream, on every device, and fuses."""

import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu import _settings
from arrayapi_gpu._array import wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._ops import Op, philox
from arrayapi_gpu._ops.op import same
from arrayapi_gpu.random import default_rng
from arrayapi_gpu.testing import assert_close, assert_equal
from conftest import HOST

# Counter, key and result, from the known answers that Random123 publishes in tests/kat_vectors.
KNOWN_ANSWERS = [
    [int(word, 16) for word in line.split()]
    for line in [
        "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
    ]
]


@pytest.mark.parametrize("words", KNOWN_ANSWERS)
def test_known_answers_on_the_host(words):
    key = words[4] | words[5] << 32
    assert philox.philox(np.full(3, words[0]), *words[1:4], key).tolist() == [words[6:]] * 3


@pytest.mark.parametrize("words", KNOWN_ANSWERS)
def test_known_answers_in_kernels(kernel_device, words):
    # The streams use only some counters, so this calls the block function itself.
    if kernel_device._driver.info.shares_host_memory:
        lanes = [np.array(each, np.uint32) for each in (words[:4] * 4, words[4:6] * 8)]
        assert run("philox_u32($a, $b.s01)", *lanes).tolist() == words[6:] * 4
    else:
        block = "as_ulong2(philox_u32(as_uint4((ulong2)($a, $b)), as_uint2($c)))"
        pairs = np.array(words[:6], np.uint32).view(np.uint64)[:, None]
        halves = [run(f"{block}.{half}", *pairs) for half in ("lo", "hi")]
        assert np.concatenate(halves).view(np.uint32).tolist() == words[6:]


def run(code, *operands):
    op = Op("known_answer", same, {"u": code})
    return xp.asnumpy(wrap(dispatch.apply(op, *(xp.asarray(each)._tensor for each in operands))))


class Model:
    """The stream as docs/functions.md defines it, in Python's integers."""

    def __init__(self, seed, block=0):
        self.key = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
        self.block = block

    def word(self, at, bits, attempt=0):
        block, place = divmod(at * bits, 128)
        block += self.block
        x0, x1, x2, x3 = block % 2**32, block >> 32, attempt, 0
        for step in range(10):
            k0 = (self.key + step * 0x9E3779B9) % 2**32
            k1 = ((self.key >> 32) + step * 0xBB67AE85) % 2**32
            (p1, p0), (q1, q0) = divmod(x0 * 0xD2511F53, 2**32), divmod(x2 * 0xCD9E8D57, 2**32)
            x0, x1, x2, x3 = q1 ^ x1 ^ k0, q0, p1 ^ x3 ^ k1, p0
        return (x0 | x1 << 32 | x2 << 64 | x3 << 96) >> place & (2**bits - 1)

    def draw(self, count, bits, element):
        values = [element(at) for at in range(count)]
        self.block += math.ceil(count * bits / 128)
        return values

    def random(self, count, dtype):
        bits, digits = (32, 24) if dtype == "float32" else (64, 53)
        values = self.draw(count, bits, lambda at: self.word(at, bits) >> (bits - digits))
        return np.array([value / 2**digits for value in values], dtype)

    def integers(self, low, high, count, dtype):
        span = high - low
        bits = 32 if span <= 2**32 else 64

        def element(at, attempt=0):
            scaled, rest = divmod(self.word(at, bits, attempt) * span, 2**bits)
            return low + scaled if rest >= 2**bits % span else element(at, attempt + 1)

        return np.array(self.draw(count, bits, element), dtype)


def test_the_stream_is_the_documented_one(device):
    # Starting here, the counter's first word overflows on the way.
    rng, model = default_rng(7), Model(7, 2**32 - 20)
    rng._next_block = model.block
    for count in (67, 2):
        for dtype in ("float32", "float64"):
            assert_equal(rng.random(count, dtype), model.random(count, dtype))
        # The second and the fifth reject nearly half of all words.
        for low, span in [(-3, 10), (5, 2**31 + 1), (0, 2**32), (0, 2**32 + 1), (-9, 2**63 + 1)]:
            expected = model.integers(low, low + span, count, "int64")
            assert_equal(rng.integers(low, low + span, count), expected)
        expected = model.integers(-(2**63), 2**63, count, "int64")
        assert_equal(rng.integers(-(2**63), 2**63, count), expected)
    assert_equal(rng.uniform(-1, 2.5, 40), model.random(40, "float64") * 3.5 - 1)
    keys = model.draw(50, 64, lambda at: model.word(at, 64))
    assert_equal(rng.permutation(50), np.argsort(np.array(keys, np.uint64)))
    words = np.array(model.draw(99, 64, lambda at: model.word(at, 64)), float)
    radius = np.sqrt(-2 * np.log((words + 0.5) / 2**64))
    expected = radius * np.cos(2 * np.pi * model.random(99, "float64"))
    assert_close(rng.standard_normal(99), expected, ulps=12)


def test_draws_of_any_length_are_the_same_on_the_host(best_device):
    ours, theirs = default_rng(1), default_rng(1, device=HOST)
    # These end within a page of the host's, at its very end, and several pages on.
    for count in (1000, 2**14 - 1000, 2**15, 70_001):
        high = np.arange(count) + 2**31
        assert_equal(theirs.random(count), ours.random(count))
        assert_equal(theirs.integers(high), ours.integers(high))
        assert_equal(theirs.integers(3 << 61, size=count), ours.integers(3 << 61, size=count))


def test_writing_to_a_draw_changes_no_other():
    for draw in (lambda rng: rng.random(9), lambda rng: rng.integers(2**64, None, 9, xp.uint64)):
        x = draw(default_rng(1, device=HOST))
        expected, x[...] = xp.asnumpy(x), 0
        assert_equal(draw(default_rng(1, device=HOST)), expected)


def test_a_device_without_float64_has_the_same_bits(single_device):
    ours, theirs = default_rng(1), default_rng(1, device=HOST)
    assert_equal(ours.random(50), theirs.random(50, xp.float32))
    assert_equal(ours.integers(10**12, size=50), theirs.integers(10**12, size=50))
    assert ours.normal(size=3).dtype == xp.float32
    with pytest.raises(TypeError, match="has no float64"):
        ours.random(3, xp.float64)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_views_of_a_pending_draw_see_the_same_numbers(kernel_device, dtype):
    expected = xp.asnumpy(default_rng(2, device=HOST).random((21, 37), dtype))
    for view in (lambda x: x.T, lambda x: x[:, :0:-1], lambda x: x[1:, 1:]):
        assert_equal(view(default_rng(2).random((21, 37), dtype)) * 2, view(expected) * 2)


def test_fusion_changes_no_bits(each_schedule, monkeypatch):
    def draws():
        rng = default_rng(3)
        return [xp.asnumpy(x) for x in (rng.standard_normal(35), rng.integers(3 << 30, size=35))]

    fused = draws()
    monkeypatch.setattr(_settings, "fusion", False)
    for unfused, expected in zip(draws(), fused, strict=True):
        assert_equal(unfused, expected)


def test_a_billion_samples_need_no_array(each_schedule, monkeypatch):
    pool, sizes = each_schedule._runtime.pool, []
    allocate = pool.allocate
    monkeypatch.setattr(pool, "allocate", lambda nbytes: sizes.append(nbytes) or allocate(nbytes))
    # A CPU is slow at the gpu schedule.
    count = 10**9 if each_schedule._driver.info.shares_host_memory else 10**8
    x = default_rng(0).random(count, xp.float32)
    assert abs(float(xp.mean(x * x)) - 1 / 3) < 4 * 0.3 / math.sqrt(count)
    assert 0 < max(sizes) < count / 100


def test_a_loop_compiles_once(each_schedule):
    def step(rng, high):
        return float(xp.sum(rng.normal(high, 2, 500) * rng.integers(high, size=500)))

    rng = default_rng(0)
    step(rng, 1)
    before = xp.stats().kernels_compiled
    sums = {step(each, high) for high in (5, 6) for each in (rng, rng, default_rng(high))}
    assert len(sums) == 6
    assert xp.stats().kernels_compiled == before


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normal_draws_are_normal(device, dtype):
    count = 200_000
    x = np.sort(xp.asnumpy(default_rng(4).standard_normal(count, dtype)))
    quantiles = xp.asnumpy(xp.special.ndtr(xp.asarray(x, device=HOST)))
    # Kolmogorov's test, at a level of 0.001.
    assert np.abs(quantiles - (np.arange(count) + 0.5) / count).max() < 1.95 / math.sqrt(count)
    assert x[0] < -4 and x[-1] > 4


def test_integers_have_no_bias():
    # Scaling without rejection would give the multiples of 3 half of the draws.
    x = xp.asnumpy(default_rng(5, device=HOST).integers(3 << 30, size=30_000))
    assert np.abs(np.bincount(x % 3) - 10_000).max() < 350


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16"])
def test_integers_reach_both_ends(dtype):
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    x = default_rng(6, device=HOST).integers(low, high, 10**6, dtype, endpoint=True)
    assert (x.dtype, int(xp.min(x)), int(xp.max(x))) == (dtype, low, high)


def test_parameters_broadcast(each_schedule):
    rng, model = default_rng(8), default_rng(8, device=HOST)
    low, high = np.array([[-5], [0], [7]], np.int8), np.arange(8, 28, dtype=np.uint64)
    x = rng.integers(xp.asarray(low), high)
    assert_equal(x, model.integers(low, high))
    assert ((low <= xp.asnumpy(x)) & (xp.asnumpy(x) < high)).all()
    assert_equal(rng.uniform(low, 9, (3, 5)), model.random((3, 5)) * (9 - low) + low)
    assert_equal(rng.normal([1, 2], 0, dtype=xp.float32), np.array([1, 2], np.float32))


def test_shapes_outputs_and_devices(each_schedule):
    rng = default_rng(9)
    for draw in (rng.random, rng.standard_normal, rng.uniform, rng.normal):
        assert (draw().shape, draw().device) == ((), each_schedule)
        assert xp.asnumpy(draw(size=(0, 3))).shape == (0, 3)
    assert rng.integers(0, size=0).shape == rng.permutation(0).shape == (0,)
    assert rng.normal(xp.zeros(2, device=HOST)).device is HOST
    out = xp.zeros(9, dtype=xp.float32)
    assert default_rng(1).random(out=out) is out
    assert_equal(out, default_rng(1, device=HOST).random(9, xp.float32))
    with pytest.raises(ValueError, match="move one"):
        default_rng(1, device=HOST).normal(out)


def test_permutation_of_an_array():
    x = np.arange(12).reshape(3, 4)
    order = xp.asnumpy(default_rng(1, device=HOST).permutation(np.int8(4)))
    assert_equal(default_rng(1, device=HOST).permutation(x, axis=-1), x[:, order])
    assert_equal(default_rng(1, device=HOST).permutation(range(4)), order)


def test_seeds_children_and_copies():
    def first(rng):
        return float(rng.random())

    with HOST:
        rng = default_rng([1, 2**80])
        family = [rng, *rng.spawn(2), *rng.spawn(1), default_rng(), default_rng()]
        assert len({first(each) for each in family}) == 6
        assert default_rng(rng) is rng
        assert first(default_rng(xp.asarray(3))) == first(default_rng(3))
        child = np.random.SeedSequence(3).spawn(1)[0]
        assert first(default_rng(3).spawn(1)[0]) == first(default_rng(child))
    rng = default_rng(1, device=HOST)
    rng.random(5)
    twins = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng]
    assert len({(first(each), first(each.spawn(1)[0])) for each in twins}) == 1
    assert twins[0].random().device is HOST


def test_threads_share_a_stream_without_overlap():
    rng = default_rng(1, device=HOST)
    with ThreadPoolExecutor(4) as pool:
        draws = list(pool.map(lambda _: xp.asnumpy(rng.random(10)), range(200)))
    expected = xp.asnumpy(default_rng(1, device=HOST).random(2000))
    assert_equal(np.sort(np.concatenate(draws)), np.sort(expected))


@pytest.mark.parametrize(
    ("error", "message", "method", "args"),
    [
        (TypeError, "float32 or float64", "random", (3, int)),
        (ValueError, "negative", "random", (-1,)),
        (ValueError, "negative", "normal", (0, [1, -1])),
        (ValueError, "broadcast", "normal", ([0, 1], 1, 3)),
        (ValueError, "below low", "uniform", (1, 0)),
        (OverflowError, "finite", "uniform", (0, math.inf)),
        (ValueError, "below high", "integers", (0,)),
        (ValueError, "below high", "integers", ([1, 5], 5)),
        (ValueError, "out of range", "integers", (0, 257, 3, "uint8")),
        (ValueError, "out of range", "integers", ([-1], 5, None, "uint64")),
        (TypeError, "integer or boolean", "integers", (0, 5, 3, float)),
        (ValueError, "negative", "spawn", (-1,)),
    ],
)
def test_bad_arguments(error, message, method, args):
    with pytest.raises(error, match=message):
        getattr(default_rng(0, device=HOST), method)(*args)


def test_a_random_walk_is_the_same_everywhere(each_schedule):
    def walk(device):
        rng, x = default_rng(1, device=device), xp.zeros(150, dtype=xp.float32, device=device)
        for _ in range(40):
            x = x * 0.5 + rng.random(150, xp.float32)
        return x + rng.random(dtype=xp.float32)

    assert_equal(walk(each_schedule), walk(HOST))
