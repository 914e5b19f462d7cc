"""Drawing how many times as long as ours each peer takes."""

import itertools
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(ratios: dict[str, dict[str, float]], workloads: list[str], path: Path) -> None:
    """Save a row of marks for each workload. `ratios` has a ratio by peer and workload."""
    figure = Figure((8, 1.2 + 0.22 * len(workloads)), layout="constrained")
    axes = figure.subplots()
    for (peer, known), marker in zip(ratios.items(), itertools.cycle("osD^vP")):
        rows = [row for row, name in enumerate(workloads) if name in known]
        axes.scatter([known[workloads[row]] for row in rows], rows, 24, marker=marker, label=peer)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="the peer's time over ours; right of the line we are faster")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(workloads)), workloads)
    axes.set_ylim(len(workloads), -1)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(ratios), frameon=False)
    # Letters as text keep the file small.
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)
