"""Allocations of the VM are made to fail. What follows must be a Java error or a clear exit.

tests/tools/Fallible.java does some steps, and does a step again after an OutOfMemoryError. A sweep runs it until every
site that it reaches has failed once; the VM keeps the sites in a file, and survives many of them in one run.
"""

import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from .model import ROOT, Context, Test
from .process import Failure, Outcome, require
from .programs import Program

_EAGER = ("-Xbatch", "-XX:CompileThresholdScaling=0.05")
_COLD = "-XX:-WarmCache"
_AFTER_START = "-XX:FailAllocationAfter=Fallible$Start"
_REFUSED = r"^The Bromo VM cannot continue: the system refused \d+ bytes for "
_FAILING = re.compile(r"Failing allocation (\d+): (.*)\n")
_UNABLE_TO_START = r"Error occurred during initialization|OutOfMemoryError|Could not initialize class"
_FATAL_KINDS = ("c-heap", "metaspace", "root-slot")
_MOST_COMPLAINTS = 12
_MANIFEST = "Premain-Class: Fallible\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n"


@dataclass(frozen=True)
class Act:
    """Some steps under some flags. An act without steps is about starting and ending the VM."""

    name: str
    steps: tuple[str, ...]
    flags: tuple[str, ...] = (_COLD,)
    cache: str = ""  # "empty" at the start of each run, or "filled" by an earlier one


def _collector(name: str, *flags: str) -> Act:
    workers = ("-XX:ParallelGCThreads=3", "-XX:-UseDynamicNumberOfGCThreads")
    return Act(name.lower(), ("garbage", "classes"), (_COLD, f"-XX:+Use{name}GC", "-Xmn4m", *workers, *flags))


_SIMPLE = ("classes", "sites", "exceptions", "handles", "reflection", "threads", "virtual-threads", "natives")
_ACTS = (
    Act("start", ()),
    *(Act(step, (step,)) for step in _SIMPLE),
    _collector("Serial"),
    _collector("Parallel"),
    _collector("G1", "-XX:InitiatingHeapOccupancyPercent=0"),
    _collector("Z"),
    Act("compilers", ("hot",), (_COLD, *_EAGER)),
    Act("cache-writing", ("hot",), ("-XX:+WarmCache", "-Xbatch", "-XX:CompileThresholdScaling=0.2"), "empty"),
    Act("cache-reading", ("hot",), ("-XX:+WarmCache", "-Xbatch", "-XX:CompileThresholdScaling=0.2"), "filled"),
    Act("cache-start", (), ("-XX:+WarmCache",), "filled"),
    Act("options", (), (_COLD, "-ea:a...", "-Xlog:gc*:file=gc.log", "-Xbootclasspath/a:agent.jar", "-XX:+Debuggable")),
    Act("agent", ("agent",), (_COLD, "-javaagent:agent.jar")),
    Act("budget", ("threads", "classes"), (_COLD, "-XX:MaxProcessMemory=200m")),
    Act("observatory", ("sites",), (_COLD, "-XX:Observe=page.html")),
    *(Act(step, (step,)) for step in ("foreign", "management", "commands", "recording")),
)


class _Stage:
    """Runs an act, and judges each run by one in which nothing failed."""

    def __init__(self, context: Context, act: Act) -> None:
        self._context, self._act = replace(context, timeout=context.timeout / 3), act
        self._classes = Program(ROOT / "tests/tools/Fallible.java").classes(context)
        self._cache, self._filled = context.folder / ".cache", context.folder / "filled"
        shutil.rmtree(self._cache, ignore_errors=True)
        with zipfile.ZipFile(context.folder / "agent.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", _MANIFEST)
        self._expected = self._launch().expect().stdout
        if act.cache == "filled":
            shutil.rmtree(self._filled, ignore_errors=True)
            shutil.copytree(self._cache, self._filled)

    def _launch(self, *flags: str) -> Outcome:
        options = [*self._act.flags, *flags, "--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData"]
        return self._context.ours(*options, "-cp", self._classes, "Fallible", *self._act.steps)

    def run(self, *flags: str) -> Outcome:
        shutil.rmtree(self._cache, ignore_errors=True)
        if self._act.cache == "filled":
            shutil.copytree(self._filled, self._cache)
        return self._launch(*flags, *([_AFTER_START] if self._act.steps else []))

    def judge(self, outcome: Outcome) -> None:
        failures = _FAILING.findall(outcome.stderr)
        last = "".join(f"\nFailing allocation {number}: {site}" for number, site in failures[-3:])
        outcome = replace(outcome, stderr=_FAILING.sub("", outcome.stderr))
        was_refused = outcome.status in (0, 1) and re.search(_REFUSED, outcome.stderr, re.M)
        if not self._act.steps and outcome.status == 1 and re.search(_UNABLE_TO_START, outcome.stdout + outcome.stderr):
            return
        outcome.require(was_refused or outcome.status == 0, f"{self._act.name}: {outcome.ending}{last}")
        results = [line for line in outcome.stdout.splitlines() if line.partition(": ")[0] in self._act.steps]
        outcome.require(was_refused or len(results) == len(self._act.steps), f"a step never succeeded{last}")
        for got, wanted in zip(results, self._expected.splitlines(), strict=False):
            outcome.require(got == wanted or got.endswith(": lost"), f"{got!r}, not {wanted!r}{last}")
        if self._act.cache and any(path.is_file() for path in self._cache.rglob("*")):
            after = self._launch().expect()
            after.require(after.stdout == self._expected, f"the cache that was left changes a result{last}")


def _sweep(acts: Sequence[Act], context: Context, most_runs: int = 100_000) -> None:
    """Where a failure ends the VM one try is enough. The other sites fail again in each act."""
    sites, all_sites = context.folder / "sites", set[str]()
    complaints: list[str] = []
    for act in acts:
        stage = _Stage(context, act)
        sites.write_text("".join(f"{site}\n" for site in all_sites if site.startswith(_FATAL_KINDS)))
        for _ in range(most_runs):
            outcome = stage.run(f"-XX:FailAllocationSites={sites}")
            try:
                stage.judge(outcome)
            except Failure as failure:
                complaints.append(str(failure))
            if not _FAILING.search(outcome.stderr) or len(complaints) >= _MOST_COMPLAINTS:
                break
        all_sites |= set(sites.read_text().splitlines())
    require(all_sites, "nothing failed")
    require(not complaints, "\n\n".join(complaints))


def _sample(act: Act, numbers: Sequence[int], context: Context) -> None:
    stage = _Stage(context, act)
    for number in numbers:
        outcome = stage.run(f"-XX:FailAllocation={number}")
        outcome.require(_FAILING.search(outcome.stderr), "nothing failed")
        stage.judge(outcome)


def _compilers_carry_on(context: Context) -> None:
    """The compilers abandon a method when they are refused memory, and the program goes on."""
    stage = _Stage(context, Act("compilers", ("hot",), (_COLD, *_EAGER, "-Xlog:jit+compilation:stderr")))
    for number in range(10_000, 20_000, 1000):
        outcome = stage.run(f"-XX:FailAllocation={number}")
        stage.judge(outcome)
        if outcome.status == 0 and re.search("Abandoned .*: the system refused memory", outcome.stderr):
            return
    raise Failure("no compilation was abandoned")


def tests() -> Iterator[Test]:
    yield Test("faults", "failing-start", partial(_sample, _ACTS[0], [round(1.5**power) for power in range(1, 24)]))
    yield Test("faults", "failing-steps", partial(_sample, Act("steps", _SIMPLE), range(1, 20_000, 1999)))
    yield Test("faults", "failing-sites", partial(_sweep, _ACTS[1:2], most_runs=25))
    yield Test("faults", "failing-compilers", _compilers_carry_on)
    yield Test("fault-sweep", "every-site", partial(_sweep, _ACTS), on_request=True)
