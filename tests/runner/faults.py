"""Allocations of the VM are made to fail. What follows must be a Java error or a clear exit.

tests/tools/Fallible.java does some steps, and does a step again after an OutOfMemoryError. A sweep runs it until every
site that it reaches has failed once; the VM keeps the sites in a file, and survives many of them in one run. Failures
that end the VM or a compilation are rehearsed instead, which changes no result, so other tests can serve to reach them.
"""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from .allocating_lines import Library, Line
from .homes import with_compressed_library, with_own_home
from .model import ROOT, Context, Test
from .native import compile_c
from .process import Failure, Outcome, execute, require
from .programs import Program

_EAGER = ("-Xbatch", "-XX:CompileThresholdScaling=0.05")
_COLD = "-XX:-WarmCache"
_WARM = ("-XX:+WarmCache", "-Xbatch", "-XX:CompileThresholdScaling=0.2")
_AGENT = "-agentpath:./libfallible.so"
_LISTENING = ("-Xrs", "-XX:NativeMemoryTracking=summary", "-XX:+EnableDynamicAgentLoading")
_OPENED = (
    *(f"java.base/java.lang{name}" for name in ("", ".invoke")),
    *(f"java.base/jdk.internal.{name}" for name in ("loader", "misc", "perf", "reflect", "vm.vector")),
    "java.management/sun.management",
    "jdk.management/com.sun.management.internal",
    "jdk.jfr/jdk.jfr.internal",
)
_OPEN = tuple(f"--add-opens={package}=ALL-UNNAMED" for package in _OPENED)
_REFUSED = r"^The Bromo VM cannot continue: "
_FAILING = re.compile(r"Failing allocation (\d+): (.*)\n")
_UNABLE_TO_START = r"Error occurred during initialization|OutOfMemoryError|Could not initialize class"
_REHEARSED_KINDS = ("c-heap", "metaspace", "root-slot", "attempt")
_MOST_COMPLAINTS = 12
_MANIFEST = "Premain-Class: Fallible\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n"


@dataclass(frozen=True)
class Act:
    """Some steps under some flags. An act without steps is about starting and ending the VM."""

    name: str
    steps: tuple[str, ...]
    flags: tuple[str, ...] = (_COLD,)
    cache: str = ""  # "empty" at the start of each run, or "filled" by an earlier one
    home: Callable[[Context], Context] | None = None
    mistake: tuple[str, ...] = ()  # flags that keep the VM from starting, which the run that fills the cache lacks


def _collector(name: str, *flags: str) -> Act:
    workers = ("-XX:ParallelGCThreads=3", "-XX:-UseDynamicNumberOfGCThreads")
    return Act(name.lower(), ("garbage", "classes"), (_COLD, f"-XX:+Use{name}GC", "-Xmn4m", *workers, *flags))


_SIMPLE = ("classes", "sites", "exceptions", "handles", "reflection", "threads", "virtual-threads", "natives")
_FURTHER = ("foreign", "foreign-thread", "management", "commands", "hierarchies", "kernels", "crowd")
_OPTIONS = ("-ea:a...", "-Xlog:gc*:file=gc.log", "-XX:+Debuggable", "-XX:+GdbNames", "-Dsun.boot.library.path=.")
_ACTS = (
    Act("start", ()),
    *(Act(step, (step,)) for step in (*_SIMPLE, *_FURTHER)),
    _collector("Serial"),
    _collector("Parallel"),
    _collector("G1", "-XX:InitiatingHeapOccupancyPercent=0"),
    _collector("Z"),
    *(Act(f"start-{name}", (), (_COLD, f"-XX:+Use{name}GC")) for name in ("Serial", "Parallel", "G1", "Z")),
    Act("monitoring", ("monitoring",), (_COLD, *_OPEN, "-XX:+UseSerialGC")),
    Act("compilers", ("hot",), (_COLD, *_EAGER)),
    Act("yielding", ("yielding",), (_COLD, *_EAGER)),
    Act("bootstraps", ("sites",), (_COLD, "-XX:-LinkStandardSites")),
    Act("cache-writing", ("hot",), _WARM, "empty"),
    Act("cache-reading", ("hot",), _WARM, "filled"),
    Act("cache-start", (), ("-XX:+WarmCache",), "filled"),
    Act("cache-mistake", (), ("-XX:+WarmCache",), "filled", mistake=("--add-opens=nonsense",)),
    Act("training", (), ("-XX:+TrainBaseLayer",), home=with_own_home),
    Act("compressed", (), home=with_compressed_library),
    Act("options", (), (_COLD, *_OPTIONS, "-Xbootclasspath/a:absent", "-Xbootclasspath/a:agent.jar", _AGENT)),
    Act("start-watched", (), (_COLD, "-XX:MaxProcessMemory=200m", "-XX:Observe=page.html", "-Dname=Ω")),
    Act("start-jar", (), ("-XX:+WarmCache", "-cp", "agent.jar"), "empty"),
    Act("jar", ("classes", "reflection"), ("-XX:+WarmCache", "-cp", "agent.jar"), "empty"),
    Act("boot-path", ("sites",), (_COLD, "-Xbootclasspath/a:agent.jar")),
    Act("internals", ("internals",), (_COLD, *_OPEN, "-ea:a...", "-Djdk.reflect.useNativeAccessorOnly=true")),
    Act("counters", ("counters",), (_COLD, *_OPEN, "-XX:+UsePerfData", "-Xrs")),
    Act("java-agent", ("agent",), (_COLD, "-javaagent:agent.jar")),
    Act("native-agent", ("native-interface", "tool-interface"), (_COLD, *_EAGER, _AGENT)),
    *(Act(step, (step,), (_COLD, *_LISTENING)) for step in ("attach", "recorder-commands")),
    Act("budget", ("threads", "classes"), (_COLD, "-XX:MaxProcessMemory=200m")),
    Act("observatory", ("sites",), (_COLD, "-XX:Observe=page.html")),
    Act("recording", ("recording",), (_COLD, *_OPEN)),
)

# By mode, the tests that reach what the acts do not. They must pass while failures are rehearsed.
_BORROWED = {
    "default": """agents/debugger agents/native-agent agents/self-attach warm/another-build warm/other-vm-settings
        warm/same-name-in-another-loader launch/paths-of-outputs launch/file-of-flags library-limits
        flags-for-hotspot launch/version launch/long-class-path launch/damaged-class-library native/Foreign
        observatory/snapshot-of-a-running-process memory/commands-run-on-errors tools/thread-dump-finds-deadlocks
        tools/heap-dump-finds-a-leak faults/unusable-files""",
    "eager": """OddBytecodes ManagedThreads ArrayAccess VectorScatters RegisterPressure ClassFormat ReflectedClasses
        VirtualThreads ClassUnloading ManagedMemory ThreadLifecycle SharedArenas Libraries LargeClasses VectorBoxes
        ClassFileLimits VectorOperations VectorLoops""",
}

# Functions in which the C library may allocate without the injector, and why.
_UNINJECTED = {
    "base/fault_injection.c open_sites": "it is the injector",
    "base/memory.c reallocate": "its callers ask",
    "base/memory.c allocate_and_free": "the block is not used",
    "base/memory.c memory_free": "it shrinks a block, or else frees it as it is",
    "jdk/head_start.c run": "the results are not used",
}


class _Stage:
    """Runs an act, and judges each run by one in which nothing failed."""

    def __init__(self, context: Context, act: Act, variables: Mapping[str, str] | None = None) -> None:
        context = act.home(context) if act.home else context
        self._context, self._act = replace(context, timeout=context.timeout / 3), act
        self._variables = {"LD_LIBRARY_PATH": str(context.folder), **(variables or {})}
        self._classes = Program(ROOT / "tests/tools/Fallible.java").classes(context)
        library = compile_c(context, ROOT / "tests/tools/fallible.c", "-shared", "-fPIC")
        shutil.copy(library, context.folder / "libfallible.so")
        self._cache, self._filled = context.folder / ".cache", context.folder / "filled"
        shutil.rmtree(self._cache, ignore_errors=True)
        with zipfile.ZipFile(context.folder / "agent.jar", "w", zipfile.ZIP_DEFLATED) as jar:
            jar.writestr("META-INF/MANIFEST.MF", _MANIFEST)
            for file in self._classes.glob("*.class"):
                jar.write(file, file.name)
        plain = self._launch().expect()
        plain.require(not re.search(": (lost|wrong)$", plain.stdout, re.M), f"with no failure: {plain.stdout}")
        self._expected = plain.stdout
        if act.cache == "filled":
            shutil.rmtree(self._filled, ignore_errors=True)
            shutil.copytree(self._cache, self._filled)

    def _launch(self, *flags: str) -> Outcome:
        common = ["--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData", "-cp", str(self._classes)]
        arguments = [*common, *self._act.flags, *flags, "Fallible", *self._act.steps]
        return self._context.ours(*arguments, variables=self._variables)

    def run(self, *flags: str) -> Outcome:
        shutil.rmtree(self._cache, ignore_errors=True)
        if self._act.cache == "filled":
            shutil.copytree(self._filled, self._cache)
        delay = ["-XX:FailAllocationAfter=Fallible$Start"] if self._act.steps else []
        return self._launch(*flags, *self._act.mistake, *delay)

    def judge(self, outcome: Outcome) -> None:
        failures = _FAILING.findall(outcome.stderr)
        last = "".join(f"\nFailing allocation {number}: {site}" for number, site in failures[-3:])
        outcome = replace(outcome, stderr=_FAILING.sub("", outcome.stderr))
        was_refused = outcome.status in (0, 1) and re.search(_REFUSED, outcome.stderr, re.M)
        if not self._act.steps and outcome.status == 1 and re.search(_UNABLE_TO_START, outcome.stdout + outcome.stderr):
            return
        outcome.require(was_refused or outcome.status == 0, f"{self._act.name}: {outcome.ending}{last}")
        results = [line for line in outcome.stdout.splitlines() if line.partition(": ")[0] in self._act.steps]
        is_whole = was_refused or len(results) == len(self._act.steps)
        outcome.require(is_whole, f"{self._act.name}: a step never succeeded{last}")
        for got, wanted in zip(results, self._expected.splitlines(), strict=False):
            outcome.require(got == wanted or got.endswith(": lost"), f"{got!r}, not {wanted!r}{last}")
        if self._act.cache and any(path.is_file() for path in self._cache.rglob("*")):
            after = self._launch().expect()
            after.require(after.stdout == self._expected, f"the cache that was left changes a result{last}")


class _Sweep:
    """Fails sites, and remembers them and all that went wrong."""

    def __init__(self, context: Context) -> None:
        self._context, self._rehearsals = context, context.folder / "rehearsals"
        self._variables = {"BROMO_REHEARSE_FAILURES": str(self._rehearsals)}
        self._failed, self._failed_at_start = set[str](), set[str]()
        self._complaints: list[str] = []

    def play(self, act: Act, most_runs: int = 10_000) -> None:
        """Each act meets every failure afresh, but for those that an earlier start has met."""
        sites = self._context.folder / "sites"
        sites.write_text("" if act.steps else "".join(self._failed_at_start))
        stage = _Stage(self._context, act, self._variables)
        for _ in range(most_runs):
            outcome = stage.run(f"-XX:FailAllocationSites={sites}")
            try:
                stage.judge(outcome)
            except Failure as failure:
                self._complaints.append(str(failure))
            if not _FAILING.search(outcome.stderr) or len(self._complaints) >= _MOST_COMPLAINTS:
                break
        self._failed.update(lines := sites.read_text().splitlines(keepends=True))
        self._failed_at_start.update(() if act.steps else lines)

    def borrow(self, mode: str, names: Iterable[str]) -> None:
        context = self._context
        options = [f"--jdk={context.jdk}", f"--cache={context.cache}", f"--mode={mode}", "--jobs=1"]
        outcome = execute([ROOT / "tests/run", *options, *names], context.folder, context.timeout * 20, self._variables)
        if outcome.status != 0:
            self._complaints.append(outcome.stdout + outcome.stderr)

    def _rehearsed(self) -> list[str]:
        return [site for site in self._rehearsals.read_text().splitlines() if site.startswith(_REHEARSED_KINDS)]

    def check_coverage(self) -> None:
        library = Library(self._context.jdk)
        lines, fallible = library.allocating_lines(), library.allocating_lines(only_fallible=True)
        rehearsed = self._rehearsed()
        missed = lines - library.lines_under(self._failed) - (library.lines_under(rehearsed) - fallible)
        print(
            f"{len(lines - missed)} of {len(lines)} allocating lines failed, of which {len(fallible)} carry on;"
            f" {len(self._failed)} sites failed in earnest, and {len(set(rehearsed))} in rehearsal"
        )
        if missed:
            self._complaints.append(f"These lines never failed:\n{_listed(missed)}")

    def conclude(self) -> None:
        require(self._failed and self._rehearsed(), "nothing failed")
        self._complaints += re.findall(r"^wrong end.*", self._rehearsals.read_text(), re.M)
        require(not self._complaints, "\n\n".join(self._complaints))


def _listed(lines: Iterable[Line]) -> str:
    return "\n".join(str(line) for line in sorted(lines))


def _every_site(context: Context) -> None:
    sweep = _Sweep(context)
    for act in _ACTS:
        sweep.play(act)
    for mode, names in _BORROWED.items():
        sweep.borrow(mode, names.split())
    sweep.check_coverage()
    sweep.conclude()


def _some_sites(names: Sequence[str], most_runs: int, context: Context) -> None:
    sweep = _Sweep(context)
    for act in _ACTS:
        if act.name in names:
            sweep.play(act, most_runs)
    sweep.conclude()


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


def _nothing_escapes(context: Context) -> None:
    around = {line for line in Library(context.jdk).lines_around_the_injector() if line.place not in _UNINJECTED}
    require(not around, f"These lines allocate without asking the injector:\n{_listed(around)}")


def _unusable_files(context: Context) -> None:
    context.ours("-XX:FailAllocationSites=absent/sites", "-version").expect(1, stdout="^Cannot use absent/sites: No")
    context.ours("-version", variables={"BROMO_REHEARSE_FAILURES": "."}).expect(1, stdout=r"^Cannot use \.: Is a")


def tests() -> Iterator[Test]:
    yield Test("faults", "failing-start", partial(_sample, _ACTS[0], [round(1.5**power) for power in range(1, 24)]))
    yield Test("faults", "failing-steps", partial(_sample, Act("steps", _SIMPLE), range(1, 20_000, 1999)))
    yield Test("faults", "failing-sites", partial(_some_sites, ["classes"], 40))
    starts = ["cache-mistake", "compressed", "options", "start-watched"]
    yield Test("faults", "failing-odd-starts", partial(_some_sites, starts, 10_000))
    yield Test("faults", "failing-helper-threads", partial(_some_sites, ["foreign-thread", "monitoring"], 10_000))
    yield Test("faults", "failing-attach", partial(_some_sites, ["attach"], 1))
    yield Test("faults", "failing-compilers", _compilers_carry_on)
    yield Test("faults", "nothing-escapes", _nothing_escapes)
    yield Test("faults", "unusable-files", _unusable_files)
    yield Test("fault-sweep", "every-site", _every_site, on_request=True)
    for act in _ACTS:
        yield Test("fault-acts", f"act-{act.name}", partial(_some_sites, [act.name], 10_000), on_request=True)
