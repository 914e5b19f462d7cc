"""Why the tests of SciPy and scikit-learn that fail on arrayapi_gpu do so."""

import re
from typing import NamedTuple

from conformance.checks import Outcome


class Known(NamedTuple):
    """Patterns for both a test's name and its error, so that a new fault in it still shows."""

    tests: str
    error: str
    cause: str


KNOWN = (
    Known(
        r"^(TestSOSFilt|TestSOSFiltFilt)\.|^TestDetrend\.test_copy|chi2_kernel|brier_score_loss",
        r"^ValueError: .* is read-only$",
        "the library needs np.asarray(x) to be writable, and it is a read-only copy",
    ),
    Known(
        r"\.test_dtypes?\[.*float16",
        r"has no attribute 'float16'",
        "the test asks for float16, which is not in the standard",
    ),
    Known(
        r"^test_device_dtype\.",
        r"assert Device\(\S+ == Device|one operand is on \S+ and another on",
        "SciPy makes arrays on the current device, and the test's input is on another",
    ),
)


def cause_of(failure: Outcome) -> str | None:
    for known in KNOWN:
        if re.search(known.tests, failure.name) and re.search(known.error, failure.detail):
            return known.cause
    return None
