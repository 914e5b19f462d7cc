"""From the key of an expression graph to the kernels that compute it."""
