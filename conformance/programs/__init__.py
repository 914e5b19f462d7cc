"""A state machine that runs random programs on a device and on NumPy, and compares all reads.

Results are exact, so that any difference is a fault, or else they have a bound on their error.
"""

from conformance.programs.modes import MODES, in_mode
from conformance.programs.program import RULES, STEPS, Programs, run

__all__ = ["MODES", "RULES", "STEPS", "Programs", "in_mode", "run"]
