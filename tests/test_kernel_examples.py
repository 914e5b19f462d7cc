"""The example kernels, their programs and their benchmark."""

import zlib

import pytest
from kernel_examples import CHECKS

import arrayapi_gpu as xp
from benchmarks import kernels
from benchmarks.kernels_cases import CASES
from conftest import OPENCL
from examples import diffusion, histogram, mandelbrot, tiled_matmul


@pytest.mark.parametrize("check", CHECKS)
def test_examples_are_right(device, check):
    check()


@pytest.mark.parametrize("check", CHECKS)
def test_examples_need_no_float64(single_device, check):
    check()


@pytest.mark.parametrize("example", [diffusion, histogram, tiled_matmul])
def test_programs_run(example, capsys):
    with xp.Device("host"):
        example.main()
    assert capsys.readouterr().out.startswith("host")


def test_mandelbrot_saves_a_picture(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["mandelbrot.py", str(picture := tmp_path / "set.png")])
    with xp.Device("host"):
        mandelbrot.main()
    rows = zlib.decompress(picture.read_bytes().partition(b"IDAT")[2])
    assert len(rows) == 60 * (1 + 3 * 80)
    assert len(set(rows)) > 20


@pytest.mark.parametrize("way", [kernels.UNCHECKED, kernels.BY_HAND])
@pytest.mark.parametrize("on", OPENCL[:1], ids=str)
def test_the_benchmark_checks_its_results(on, way):
    assert min(kernels.time_way(way, str(on), list(CASES), 40, 0)) > 0
    with on, pytest.raises(AssertionError):
        case = CASES["diffusion"](40)
        kernels.time_case(way, case._replace(expected=lambda: case.expected() * 2), 0)
