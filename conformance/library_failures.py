"""Why the tests of SciPy and scikit-learn that fail on arrayapi_gpu do so."""

import re
from typing import NamedTuple

from conformance.checks import Outcome


class Known(NamedTuple):
    """Patterns for both a test's name and its error, so that a new fault in it still shows."""

    tests: str
    error: str
    cause: str


KNOWN: tuple[Known, ...] = ()


def cause_of(failure: Outcome) -> str | None:
    for known in KNOWN:
        if re.search(known.tests, failure.name) and re.search(known.error, failure.detail):
            return known.cause
    return None
