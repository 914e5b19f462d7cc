"""Everything that environment variables can change."""

import os
from pathlib import Path

import platformdirs


def _choice(name: str, choices: tuple[str, ...]) -> str | None:
    value = os.environ.get(name) or None
    if value is not None and value not in choices:
        raise ValueError(f"{name}={value!r} is not valid; use one of {', '.join(choices)}")
    return value


device = os.environ.get("ARRAYAPI_GPU_DEVICE") or None
discrete = _choice("ARRAYAPI_GPU_SCHEDULE", ("auto", "gpu")) == "gpu"
float64 = _choice("ARRAYAPI_GPU_FLOAT64", ("0", "1")) != "0"
fusion = _choice("ARRAYAPI_GPU_FUSION", ("0", "1")) != "0"
spirv = _choice("ARRAYAPI_GPU_SPIRV", ("0", "1")) == "1"
allowscalar = _choice("ARRAYAPI_GPU_ALLOWSCALAR", ("0", "1"))
cache_folder = Path(
    os.environ.get("ARRAYAPI_GPU_CACHE") or platformdirs.user_cache_dir("arrayapi_gpu")
)
