"""Draws the plots of docs/performance.md from the files that `bench/run --json` wrote."""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

Row = dict[str, Any]

_TICKS = (1 / 32, 1 / 16, 1 / 8, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)
_SPEED = "speed, as a multiple of HotSpot's"
_WHOLE_RUN_COLUMNS = {"first": "first run", "repeat": "repeat", "repeat/best": "repeat, against HotSpot's best"}
_MARKERS = "osD"


def _figure(lines: int) -> Figure:
    return Figure(figsize=(9, 1.1 + 0.24 * lines), layout="constrained")


def _frame(axes: Axes, names: list[str], label: str) -> None:
    """A line for each name, over ratios on a scale on which half and double lie equally far from HotSpot."""
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(FixedLocator(_TICKS))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.2g}x"))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel(label)
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _speed_and_memory(rows: list[Row], columns: dict[str, str], memory_column: str) -> Figure:
    figure = _figure(len(rows))
    speed, memory = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2)).flat
    lines, names = range(len(rows)), [row["name"] for row in rows]
    for (column, label), marker in zip(columns.items(), _MARKERS, strict=False):
        speed.scatter([row["speedup"][column] for row in rows], lines, label=label, marker=marker, s=24)
    memory.scatter([1 / row["rss_ratio"][memory_column] for row in rows], lines, color="0.3", s=24)
    _frame(speed, names, _SPEED)
    _frame(memory, names, "peak RSS, as a share of HotSpot's")
    if len(columns) > 1:
        figure.legend(loc="outside upper center", ncols=len(columns), frameon=False)
    return figure


def _cases_by_topic(rows: list[Row]) -> Figure:
    topics: dict[str, list[float]] = {}
    for row in rows:
        topics.setdefault(row["name"].partition(":")[0], []).append(row["speedup"]["ours"])
    figure = _figure(len(topics))
    axes = figure.subplots()
    points = [(ratio, line) for line, ratios in enumerate(topics.values()) for ratio in ratios]
    axes.scatter([ratio for ratio, _ in points], [line for _, line in points], label="one case", alpha=0.5, s=24)
    means = [statistics.geometric_mean(ratios) for ratios in topics.values()]
    axes.scatter(means, range(len(topics)), label="geometric mean", marker="|", color="C3", s=160)
    _frame(axes, list(topics), _SPEED)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the plots go; one whose groups are not given is left alone")
    parser.add_argument("results", type=argparse.FileType(), nargs="+")
    options = parser.parse_args()
    results = [json.load(file) for file in options.results]
    if not all(result["ok"] for result in results):
        parser.error("a benchmark failed in these results")
    groups = {name: group["rows"] for result in results for name, group in result["groups"].items()}

    def rows(*names: str) -> list[Row]:
        return [row for name in names for row in groups.get(name, [])]

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bromo", "font.size": 9})
    figures = {}
    if chosen := rows("start", "tools", "apps"):
        figures["whole-runs"] = _speed_and_memory(chosen, _WHOLE_RUN_COLUMNS, "repeat")
    if chosen := rows("peak", "servers", "languages", "vectors"):
        figures["steady-state"] = _speed_and_memory(chosen, {"ours": ""}, "ours")
    if chosen := rows("interfaces"):
        figures["interfaces"] = _cases_by_topic(chosen)
    for name, figure in figures.items():
        figure.savefig(options.folder / f"{name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
