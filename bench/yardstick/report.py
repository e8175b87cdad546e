"""Turns samples into rows of ratios, and rows into a summary and a table. The records are also the JSON format."""

import statistics
from dataclasses import dataclass

from .measure import Side
from .process import USAGE, Sample
from .suite import Group

Ratios = dict[str, float | None]  # by column; None where a side failed


@dataclass(frozen=True)
class Row:
    name: str
    measure: str
    speedup: Ratios
    cpu_ratio: Ratios
    rss_ratio: Ratios
    note: str
    failures: dict[str, str]
    medians: dict[str, Sample]
    samples: dict[str, list[Sample]]


@dataclass(frozen=True)
class Summary:
    geomean: float | None
    cpu_geomean: float | None
    rss_geomean: float | None
    worst: float | None
    worst_row: str


def rows_of(workload: str, group: Group, sides: dict[str, Side], note: str) -> list[Row]:
    """One row for a workload's wall time, or one for each metric that it reports."""
    columns = group.columns
    shown = {name for pair in columns.values() for name in pair}
    failures = {name: side.failure for name, side in sides.items() if side.failure and name in shown}
    medians = {name: side.medians() for name, side in sides.items() if not side.failure}
    samples = {name: sides[name].samples for name in medians}

    def ratio(theirs: str, ours: str, measure: str) -> float:
        if not group.cases:
            return medians[theirs][measure] / medians[ours][measure]
        # A pair ran back to back, in one state of the machine. Two medians may each come from a different state.
        pairs = zip(samples[theirs], samples[ours], strict=True)
        return statistics.median(their[measure] / our[measure] for their, our in pairs)

    def ratios(measure: str) -> Ratios:
        return {
            column: ratio(theirs, ours, measure) if {theirs, ours} <= medians.keys() else None
            for column, (theirs, ours) in columns.items()
        }

    def row(name: str, measure: str) -> Row:
        return Row(name, measure, ratios(measure), ratios("cpu_ms"), ratios("rss_mb"), note, failures, medians, samples)

    measures = [measure for measure in medians.get("default", {}) if measure not in USAGE]
    if group.cases and "default" in medians:
        return [row(f"{workload}:{measure.removesuffix('_ns')}", measure) for measure in measures]
    return [row(workload if len(measures) < 2 else f"{workload}:{m}", m) for m in measures or ["wall_ms"]]


def summarise(rows: list[Row], column: str) -> Summary:
    """Geomeans and the worst row of a column. One failed row leaves the column without figures."""

    def geomean(table: list[Ratios]) -> float | None:
        values = [value for ratios in table if (value := ratios[column])]
        return statistics.geometric_mean(values) if len(values) == len(table) else None

    worst = min(rows, key=lambda row: row.speedup[column] or 0)
    return Summary(
        geomean([row.speedup for row in rows]),
        geomean([row.cpu_ratio for row in rows]),
        geomean([row.rss_ratio for row in rows]),
        worst.speedup[column],
        worst.name,
    )


def _figure(value: float | None) -> str:
    return "FAIL" if value is None else f"{value:.{2 if value < 100 else 0}f}"


def _ratio(value: float | str | None) -> str:
    return "FAIL" if value is None else value if isinstance(value, str) else f"{value:.2f}x"


def table(title: str, group: Group, rows: list[Row], summaries: dict[str, Summary]) -> str:
    sides = ["first", "repeat", "default", "best"] if group.whole_process else ["ours", "default"]
    sides += ["warm"] if group.warm_too else []
    usages = ["cpu_ms", "rss_mb"] if group.whole_process else ["wall_ms", "cpu_ms", "rss_mb"]

    def by_side(row: Row, usage: str) -> str:
        return "/".join(f"{row.medians[side][usage]:.0f}" if side in row.medians else "-" for side in sides)

    cells = [[title, "measure", *sides, *(f"x {column}" for column in summaries), *usages, ""]]
    for row in rows:
        figures = [_figure(row.medians.get(side, {}).get(row.measure)) for side in sides]
        ratios = [_ratio(row.speedup[column]) for column in summaries]
        measure = "ns" if group.cases else row.measure
        cells.append([row.name, measure, *figures, *ratios, *(by_side(row, usage) for usage in usages), row.note])
    for key in ("geomean", "worst", "worst_row", "cpu_geomean", "rss_geomean"):
        ratios = [_ratio(getattr(summary, key)) for summary in summaries.values()]
        cells.append([key.replace("_", " "), *[""] * (len(sides) + 1), *ratios, *[""] * (len(usages) + 1)])

    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:-1], widths[1:]), line[-1]]).rstrip()
        for line in cells
    ]
    lines.insert(len(rows) + 1, "-" * len(lines[0]))
    lines.append(f"x = reference / ours; {', '.join(usages)} are {'/'.join(sides)}; default = the reference's defaults")
    if group.cases:
        lines.append("x is the median over pairs of runs, not the quotient of the two medians")
    lines += [f"FAIL {row.name} [{side}]: {why}" for row in rows for side, why in row.failures.items()]
    return "\n".join(lines)
