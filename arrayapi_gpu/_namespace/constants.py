"""The standard's constants."""

import math

e: float = math.e
inf: float = math.inf
nan: float = math.nan
newaxis = None
pi: float = math.pi
