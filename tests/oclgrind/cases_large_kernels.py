"""The vector accesses and tiles that only large arrays would otherwise reach."""

from tests.gpu_cases import CASES, TILINGS, check, check_matmul


def case_every_variant():
    for name in CASES:
        check(name)


def case_matmul_tilings():
    for tiling in TILINGS:
        check_matmul(tiling)
