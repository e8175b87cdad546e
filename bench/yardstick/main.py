"""Measures a JDK beside HotSpot 25. A speed-up is reference / ours, so above 1 is better."""

import argparse
import fcntl
import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

from . import process, report, suite
from .measure import Benchmark, Side, empty
from .suite import BENCH, GROUPS, JARS, Settings, Workload

_SETUP = BENCH.parent / "tools/setup"


def _parse() -> tuple[argparse.Namespace, list[Workload]]:
    parser = argparse.ArgumentParser(description=__doc__)
    runs = ", ".join(f"{group.runs} for {name}" for name, group in GROUPS.items())
    add = parser.add_argument
    add("jdk", nargs="?", type=Path, metavar="JDK_UNDER_TEST")
    add("select", nargs="*", default=[], metavar="GROUP|NAME", help="also GROUP/NAME; default: all")
    add("--suite", type=Path, default=BENCH / "suite", metavar="DIR", help="folder with a suite.toml")
    add("--runs", type=int, default=0, metavar="N", help=f"timed runs of each side; default: {runs}")
    add("--warm", action="store_true", help="also measure `peak` with a warm cache, against our own without")
    add("--flags", type=shlex.split, default=[], help="VM flags for the JDK under test")
    add("--peer-flags", type=shlex.split, default=[], help="VM flags for the reference")
    add("--collector", choices=("Serial", "Parallel", "G1", "Z"), help="run both sides with -XX:+Use...GC")
    add("--cases", metavar="REGEX", help="in `interfaces`, only the cases whose name holds a match")
    add("--timeout", type=int, default=300, metavar="SECONDS", help="limit on one run; default: 300")
    add("--json", type=argparse.FileType("w"), metavar="FILE", help="also write all figures here")
    add("--packages", action="store_true", help="print the Debian packages that the suite needs")
    words = iter(sys.argv[1:])  # joining with "=" lets a value start with a dash
    joined = [f"{word}={next(words, '')}" if word in ("--flags", "--peer-flags") else word for word in words]
    options = parser.parse_intermixed_args(joined)
    for flags in (options.flags, options.peer_flags):
        flags += [f"-XX:+Use{options.collector}GC"] if options.collector else []
        flags += [f"-Dcases={options.cases}"] if options.cases else []
    try:
        workloads = suite.load(options.suite)
    except ValueError as error:
        parser.error(str(error))
    if unknown := set(options.select).difference(*(workload.names for workload in workloads)):
        parser.error(f"unknown group or workload: {' '.join(sorted(unknown))}")
    if not options.packages and not (options.jdk and (options.jdk / "bin/java").is_file()):
        parser.error("JDK_UNDER_TEST must be a folder that holds bin/java")
    if min(options.runs, options.timeout) < 0:
        parser.error("--runs and --timeout cannot be negative")
    return options, [workload for workload in workloads if not options.select or workload.names & set(options.select)]


def _set_up(*arguments: str) -> str:
    """Runs the project's set-up, which explains its own failures."""
    result = subprocess.run([_SETUP, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        sys.exit(result.returncode)
    return result.stdout.strip()


def _packages(workloads: list[Workload]) -> list[str]:
    return sorted({package for workload in workloads for package in workload.packages})


def _settings(options: argparse.Namespace) -> Settings:
    reference = Path(os.environ.get("REFERENCE_JDK") or _set_up("jdk")).resolve()
    if not (reference / "bin/javac").is_file():
        sys.exit(f"bench: REFERENCE_JDK is {reference}, which is not a JDK")
    work = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "bromo-bench"
    groups = {
        name: replace(
            group, runs=options.runs or group.runs, warm_too=group.warm_too or (options.warm and name == "peak")
        )
        for name, group in GROUPS.items()
    }
    jdk, suite_folder = options.jdk.resolve(), options.suite.resolve()
    return Settings(jdk, options.flags, reference, options.peer_flags, suite_folder, work, groups, options.timeout)


def _measure(workload: Workload, settings: Settings) -> list[report.Row]:
    print(f"{workload.group}/{workload.name} ...", file=sys.stderr, flush=True)
    try:
        sides, note = Benchmark(workload, settings).measure()
    except (process.Failure, subprocess.CalledProcessError) as failure:
        sides, note = {"default": Side(settings.reference, [], failure=f"on the reference: {failure}")}, ""
    return report.rows_of(workload.name, settings.groups[workload.group], sides, note)


def main() -> int:
    options, workloads = _parse()
    if options.packages:
        print(*_packages(workloads))
        return 0
    if lacking := [workload for workload in workloads if not all(any(JARS.glob(jar)) for jar in workload.jars)]:
        _set_up("apt", *_packages(lacking))
    settings = _settings(options)
    settings.work.mkdir(parents=True, exist_ok=True)
    print(f"ours: {settings.jdk}\nreference: {settings.reference}")
    print(f"work folder (locked while in use): {settings.work}", flush=True)
    fcntl.flock(os.open(settings.work, os.O_RDONLY), fcntl.LOCK_EX)
    empty(settings.work / "failed")
    process.prepare()

    ok, groups = True, {}
    for group in dict.fromkeys(workload.group for workload in workloads):
        began = time.monotonic()
        rows = [row for workload in workloads if workload.group == group for row in _measure(workload, settings)]
        if not rows:
            continue
        summaries = {column: report.summarise(rows, column) for column in settings.groups[group].columns}
        print(f"\n{report.table(group, settings.groups[group], rows, summaries)}\n", flush=True)
        ok &= not any(row.failures for row in rows)
        groups[group] = {
            "seconds": round(time.monotonic() - began),
            "summary": {column: asdict(summary) for column, summary in summaries.items()},
            "rows": [asdict(row) for row in rows],
        }
    if options.json:
        sides = {key: getattr(settings, key) for key in ("jdk", "reference", "flags", "peer_flags")}
        print(json.dumps(sides | {"ok": ok, "groups": groups}, indent=1, default=str), file=options.json, flush=True)
    return 0 if ok else 1
