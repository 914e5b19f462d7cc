"""What a large card would be given to run, and that those kernels are right."""

import math
import re

import numpy as np
import pytest
from gpu_cases import CASES, TILINGS, check, check_matmul, small_counts_as_large
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import GpuSchedule, gpu, gpu_variants
from arrayapi_gpu._graph.planning.planner import plan
from arrayapi_gpu._graph.snapshot import snapshot
from arrayapi_gpu._routines.matmul_kernels import choose_tiling
from conftest import DISCRETE

CARD = GpuSchedule(132, 0)
N = 8_000_000


@pytest.fixture(autouse=True, params=DISCRETE[:1], ids=str)
def discrete(request):
    with request.param:
        yield


def empty(*shape, dtype="float32"):
    return xp.empty(shape, dtype=np.dtype(dtype))


class First:
    """The first kernel that the card would run for `result`."""

    def __init__(self, result):
        launch = plan(snapshot([result._tensor.storage.node])[0], CARD, 1 << 40).launches[0]
        self.kernel = launch.kernel
        self.geometry = CARD.geometry(launch.kernel, launch.work, 1024)
        (self.items,), (self.group,) = self.geometry.global_size, self.geometry.local_size
        self.source = CARD.source(launch.kernel)
        self.code = self.source[self.source.index("kernel void") :]
        self.variant = gpu_variants.variant_of(launch.kernel)
        *_, self.innermost = gpu_variants.loops(launch.kernel.body)
        self.pace = self.variant.pace(self.innermost)


@pytest.mark.parametrize(
    ("dtype", "vector"),
    [
        *[(narrow, "uint4") for narrow in ("bool", "int8", "uint16")],
        ("float32", "float4"),
        ("float64", "double2"),
        ("complex64", "float4"),
    ],
)
def test_contiguous_data_moves_16_bytes_at_a_time_with_no_division(dtype, vector):
    first = First(empty(N, dtype=dtype) * empty(N, dtype=dtype))
    assert first.code.count(f"*(global const {vector} *)") == 2
    assert first.code.count(f"*(global {vector} *)") == 1
    assert first.items == pytest.approx(N * np.dtype(dtype).itemsize / 16, abs=first.group)
    assert "typedef int index_t" in first.source
    assert not re.search(r"divide_index|[/%] size", first.code)


def test_broadcasts_divide_by_multiplying():
    first = First(empty(200, 1, 200) * empty(200, 1))
    assert first.code.count("divide_index") == 2
    assert not re.search(r"[/%] size", first.code)


@pytest.mark.parametrize("bits", [32, 64])
def test_multipliers_divide_exactly(bits):
    top = 2 ** (bits - 1) - 1
    near_powers = {2**n + d for n in range(1, bits - 1) for d in (-1, 0, 1)}
    for divisor in near_powers | set(range(1, 300)):
        multiplier = gpu._multiplier(divisor, bits)
        assert -top - 1 <= multiplier <= top
        last = top // divisor * divisor
        for n in (0, divisor - 1, divisor, last - 1, last, top):
            high = 2 * n * (multiplier % 2**bits) >> bits
            assert high >> (divisor - 1).bit_length() == n // divisor


def test_indices_are_64_bits_only_where_needed():
    side = empty(1 << 16)
    assert "typedef long index_t" in First(xp.sum(side[:, None] * side, axis=1)).source


def test_offsets_and_sizes_of_large_arrays_are_arguments():
    x = empty(N)
    assert len({First(x[i : N - 1000 * i] + x[: N - 1001 * i]).source for i in range(1, 9)}) == 1


@pytest.mark.parametrize(
    ("formula", "height", "kind"),
    [
        (lambda: empty(2000, 3001) + empty(3001, 2000).T, 32, ir.Load),
        (lambda: +empty(20, 500, 700, dtype="complex128").mT, 32, ir.Load),
        (lambda: +empty(N // 3, 3).T, 4, ir.Load),
        (lambda: sum(empty(999, 999).T for _ in range(4)), 32, ir.Store),
    ],
)
def test_transposes_go_through_a_tile(formula, height, kind):
    first = First(formula())
    tile = first.variant.tile
    assert (tile.height, *map(type, tile.accesses)) == (height, kind)
    direct = set(gpu_variants.accesses(first.innermost)) - set(tile.accesses)
    assert {each.index.lane_step for each in direct} == {1}
    assert first.code.count("barrier(") == 1


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *[((rows, N // rows), axis) for rows in (1, 3, 10, 100, 2828) for axis in (0, 1)][1:],
        *[((N // width, width), axis) for width in (3, 8, 20, 50, 1000) for axis in (0, 1)],
        ((200, 200, 200), 1),
        ((10, N // 30, 3), 1),
        ((2000, 1333, 3), 1),
        ((1000, 400, 20), (0, 2)),
        ((256, 32, 1024), (0, 2)),
    ],
)
def test_a_reduction_of_any_shape_fills_the_card(shape, axis):
    first = First(xp.sum(empty(*shape), axis=axis))
    assert first.items >= 2 * first.group * CARD.compute_units
    assert first.group == 256
    assert max(first.pace.run * first.pace.runs_at_once, first.pace.singles_at_once) >= 4
    assert first.code.count("barrier(") in (0, 2)
    # Work-items read side by side, unless each has a whole row of less than a cache line.
    strided = any(each.index.lane_step != 1 for each in gpu_variants.accesses(first.innermost))
    assert not strided or (axis == 1 and shape[1] < 16)


def test_narrow_columns_are_read_in_memory_order():
    first = First(xp.sum(empty(10, N // 30, 3), axis=1))
    assert [name for name, _ in gpu_variants.launch_axes(first.kernel)][1:] == [ir.PART, "column"]
    assert f"{first.innermost.variable}_next = {ir.PART};" in first.code


def test_short_rows_share_a_work_group():
    assert First(xp.sum(empty(N // 32, 32), axis=1)).items == pytest.approx(N / 4, abs=256)


def test_matrix_vector_products_fill_the_card():
    for product in (empty(2828, 2828) @ empty(2828), empty(2828) @ empty(2828, 2828)):
        assert First(product).items >= 1024 * CARD.compute_units


@pytest.mark.parametrize("shape", [(4096, 4096), (10**6, 16), (16, 10**6), (700, 700)])
def test_matmul_keeps_a_block_in_registers_and_wastes_little(shape):
    tiling = choose_tiling(shape, 4, CARD.compute_units)
    block = tiling.rows * tiling.columns
    assert block >= (64 if min(shape) > 1000 else 16)
    assert tiling.tiles(shape) * tiling.items * block < 1.1 * math.prod(shape)


@pytest.mark.parametrize("tiling", TILINGS, ids=str)
def test_matmul_tilings_are_right(tiling):
    check_matmul(tiling)


@pytest.mark.parametrize("name", CASES)
def test_large_kernels_are_right(name):
    check(name)


@pytest.mark.parametrize("other", DISCRETE[1:], ids=str)
@pytest.mark.parametrize("name", ["odd_rows", "stored_transposed", "rows_in_place", "nested"])
def test_large_kernels_are_right_on_other_runtimes(other, name):
    with other:
        check(name)


def test_vectors_and_tiles_change_no_bit():
    x = xp.asarray(np.random.default_rng(0).uniform(0, 30, (50, 201)).astype("float32"))
    plain = xp.asnumpy(xp.tanh(xp.sin(x)))
    with small_counts_as_large():
        assert_array_equal(xp.tanh(xp.sin(x[:, :200])), plain[:, :200])
        assert_array_equal(xp.tanh(xp.sin(x.T)), plain.T)
