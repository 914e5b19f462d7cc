"""A readable account of the kernels that a value would run."""

from collections import Counter

from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.node import Reduce
from arrayapi_gpu._graph.planning.planner import plan
from arrayapi_gpu._graph.planning.terms import Term
from arrayapi_gpu._graph.snapshot import snapshot
from arrayapi_gpu._ops import TypedOp


def explain(tensors: list[LazyTensor], *, source: bool) -> str:
    """Describe the launches for tensors of one device, without compiling or running any."""
    runtime = tensors[0].runtime
    with lock:
        held = dict.fromkeys(tensor.storage.node for tensor in tensors)
        roots = [node for node in held if not node.stored and 0 not in node.shape]
        if not roots:
            return f"0 kernels on {tensors[0].device}: nothing is pending"
        launches = plan(snapshot(roots)[0], runtime.schedule, runtime.max_array_bytes).launches
    count = f"{len(launches)} kernel{'s' * (len(launches) != 1)}"
    lines = [f"{count} on {tensors[0].device} ({runtime.schedule.name} schedule)"]
    for number, launch in enumerate(launches, 1):
        steps = Counter(filter(None, map(_name, launch.computed)))
        listed = ", ".join(name if n == 1 else f"{name} x{n}" for name, n in steps.items())
        lines.append(f"kernel {number}: {listed}")
        for term in launch.outputs:
            assert term.stored
            lines.append(f"  stores {term.dtype}{list(term.shape)}: {term.stored.value}")
        if source:
            lines.append(runtime.schedule.source(launch.kernel))
    return "\n".join(lines)


def _name(term: Term) -> str | None:
    if isinstance(term.form, TypedOp):
        return term.form.op.name
    if isinstance(term.form, Reduce):
        return term.form.reduction.name
    name = type(term.form).__name__.lower()
    return None if name == "constant" else name
