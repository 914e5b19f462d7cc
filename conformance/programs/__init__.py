"""A state machine that runs random programs on a device and on NumPy, and compares all reads.

It uses only operations whose results are exact, so that any difference at all is a fault.
"""

from conformance.programs.expressions import Expressions
from conformance.programs.sharing import Sharing
from conformance.programs.writes import Writes


class Programs(Expressions, Writes, Sharing):
    """Subclass this and set `device`."""
