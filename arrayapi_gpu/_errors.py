"""Exceptions of our own. Bad arguments raise the built-in types that NumPy raises."""


class DeviceError(RuntimeError):
    """A device is missing or cannot do what was asked."""


class CompileError(DeviceError):
    """A device's compiler refused a kernel."""
