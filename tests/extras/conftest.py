"""Intel builds dpctl and dpnp for x86-64 only."""

import platform

collect_ignore_glob = [] if platform.machine() in ("x86_64", "AMD64") else ["test_sycl*.py"]
