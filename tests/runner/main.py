"""Runs Bromo's tests, each in its modes, and compares them with HotSpot."""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from . import (
    agents,
    bad_input,
    collectors,
    ecosystem,
    faults,
    fuzz,
    generated,
    growth,
    installed,
    javac,
    launch,
    logs,
    memory,
    native,
    observatory,
    programs,
    recording,
    tools,
    units,
    vm_flags,
    warm,
)
from .model import ROOT, Context, Test
from .modes import COLLECTOR_SAMPLE, COLLECTORS, MODES, WARM
from .process import Failure, kill_running


@dataclass(frozen=True)
class Result:
    label: str
    seconds: float
    complaint: str


def _parser() -> argparse.ArgumentParser:
    modes = "\n".join(f"  {name:16}{' '.join(flags)}" for name, flags in MODES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"modes:\n{modes}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cache = os.environ.get("BROMO_TEST_CACHE") or ROOT / "build/tests"
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help="a test, glob or group; default: all but ecosystem and large-memory",
    )
    add("-m", "--mode", action="append", default=[], help="a mode, or several with commas; default: all")
    add("--jdk", type=Path, default=ROOT / "build/jdk", help="the JDK under test; default: build/jdk")
    add("--flags", type=shlex.split, default=[], help="more VM flags for it, as in --flags=-Xss1m")
    add("--cache", type=Path, default=cache, help="for classes and HotSpot's results; default: build/tests")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="limit on one command; default: 60")
    add("--batches", type=int, default=2, help=f"of {generated.BATCH_SIZE} programs, in the group random; default: 2")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="tests at a time; default: one a core")
    add("-x", "--fail-fast", action="store_true", help="stop at the first failure")
    add("-q", "--quiet", action="store_true", help="one line for each failure")
    add("-v", "--verbose", action="store_true", help="a line for each pass too")
    add("--list", action="store_true", help="list the chosen tests with their modes, and run nothing")
    return parser


def _matches(test: Test, pattern: str) -> bool:
    return pattern == test.group or any(fnmatchcase(n, pattern) for n in (test.name, f"{test.group}/{test.name}"))


def _choose(names: list[str], modes: list[str], batches: int) -> list[tuple[Test, str]]:
    """The runs to make, mode by mode. A test asked for by name runs in the modes asked for, even one it skips."""
    tests = [*javac.tests(), *units.tests(), *programs.tests(), *native.tests(), *generated.tests(batches)]
    tests += [
        *fuzz.tests(),
        *launch.scenario,
        *vm_flags.scenario,
        *bad_input.scenario,
        *installed.scenario,
        *installed.with_maven,
        *collectors.scenario,
        *growth.scenario,
        *faults.tests(),
        *memory.scenario,
        *memory.large,
        *observatory.scenario,
        *observatory.in_browser,
        *tools.scenario,
        *logs.scenario,
        *recording.scenario,
        *agents.tests(),
        *warm.scenario,
        *ecosystem.tests(),
        *tools.with_libraries,
    ]
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise ValueError(f"no such mode: {', '.join(unknown)}; the modes are {', '.join(MODES)}")
    if unknown := [name for name in names if not any(_matches(test, name) for test in tests)]:
        raise ValueError(f"no such test: {', '.join(unknown)}")
    return [
        (test, mode)
        for mode in modes or MODES
        for test in tests
        if any(_matches(test, name) for name in names) or not (names or test.on_request)
        if mode in test.modes or (modes and test.name in names)
        if modes or mode not in COLLECTORS or test.name in COLLECTOR_SAMPLE
    ]


def _run(test: Test, mode: str, reference: Path, options: argparse.Namespace) -> Result:
    """Runs a test in a folder of its own, which is kept only if the test fails and left something there."""
    folder = Path(tempfile.mkdtemp(prefix=f"bromo-{test.name}-"))
    flags, runs = (*MODES[mode], *options.flags), 2 if mode == WARM else 1
    context = Context(options.jdk, reference, options.cache, folder, flags, options.timeout, runs)
    start, complaint = time.monotonic(), ""
    try:
        test.run(context)
    except (Failure, OSError) as failure:
        complaint = str(failure)
    if complaint and any(folder.iterdir()):
        complaint += f"\nits folder: {folder}"
    else:
        shutil.rmtree(folder)
    return Result(f"{test.group}/{test.name} [{mode}]", time.monotonic() - start, complaint)


def _report(result: Result, options: argparse.Namespace) -> None:
    if not result.complaint:
        if options.verbose:
            print(f"ok   {result.label} {result.seconds:.1f} s", flush=True)
    elif options.quiet:
        print(f"FAIL {result.label}: {result.complaint.splitlines()[0]}", flush=True)
    else:
        print(f"FAIL {result.label} {result.seconds:.1f} s\n{textwrap.indent(result.complaint, '    ')}\n", flush=True)


def main() -> int:
    parser = _parser()
    options = parser.parse_intermixed_args()
    names = [Path(name).stem if name.endswith((".java", ".c")) else name for name in options.names]
    try:
        runs = _choose(names, [mode for listed in options.mode for mode in listed.split(",")], options.batches)
    except ValueError as error:
        parser.error(str(error))
    if options.list:
        for test in dict.fromkeys(test for test, _ in runs):
            print(f"{test.group}/{test.name}:", *(mode for other, mode in runs if other is test))
        return 0
    if not runs or options.jobs < 1:
        parser.error("that leaves nothing to run")
    options.jdk, options.cache = options.jdk.resolve(), options.cache.resolve()
    if not (options.jdk / "bin/java").exists():
        parser.error(f"{options.jdk} has no bin/java; run `make` first")
    found = subprocess.run([ROOT / "tools/setup", "jdk"], stdout=subprocess.PIPE, text=True, check=False)
    if found.returncode:
        return found.returncode
    options.cache.mkdir(parents=True, exist_ok=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results: list[Result] = []
    pool = ThreadPoolExecutor(options.jobs)
    try:
        futures = [pool.submit(_run, test, mode, Path(found.stdout.strip()), options) for test, mode in runs]
        for future in as_completed(futures):
            results.append(future.result())
            _report(results[-1], options)
            if options.fail_fast and results[-1].complaint:
                break
    except KeyboardInterrupt:
        print("interrupted")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        kill_running()
    passed = sum(not result.complaint for result in results)
    print(f"{passed} passed, {len(results) - passed} failed")
    return 0 if passed == len(runs) else 1
