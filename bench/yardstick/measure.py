"""Builds a workload, and runs it on every side in turn."""

import hashlib
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from .process import Failure, Sample, execute, in_turns
from .suite import BENCH, JARS, Settings, Workload

_LINT = ("-Xlint:all,-path,-incubating,-classfile", "-Werror", "-proc:none")
_SEEDS = {"priming": 1, "timed": 2}
_DIFFERENT = "output differs from the reference's"
_COLLECTOR = re.compile(r"-XX:\+Use\w+GC")
_TUNINGS = {"tiered": [], "serial-c1": ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]}


@dataclass
class Side:
    """One way to run a workload, and what came of it."""

    jdk: Path
    flags: list[str]
    cache: Path | None = None  # what XDG_CACHE_HOME holds when each run starts; None is empty
    samples: list[Sample] = field(default_factory=list)
    failure: str = ""

    def medians(self) -> Sample:
        return {key: statistics.median(sample[key] for sample in self.samples) for key in self.samples[0]}


def empty(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


class Benchmark:
    """A workload, compiled and given its inputs in the work folder."""

    def __init__(self, workload: Workload, settings: Settings) -> None:
        self.workload, self.settings = workload, settings
        self.group = settings.groups[workload.group]
        self.run_folder = settings.work / "run"
        self.folder = settings.work / f"{settings.suite.name}-{workload.group}-{workload.name}"
        self.class_path = [max(JARS.glob(jar)) for jar in workload.jars]
        self.libraries = settings.work / "jars" / hashlib.sha256(repr(workload.maven).encode()).hexdigest()[:12]
        if workload.maven and not self.libraries.exists():
            subprocess.check_call(
                [BENCH.parent / "tools/fetch-jars", empty(settings.work / "jars/new"), *workload.maven]
            )
            (settings.work / "jars/new").rename(self.libraries)
        self.class_path += sorted(self.libraries.glob("*.jar"))
        source, native = settings.suite / f"java/{workload.main}.java", settings.suite / f"native/{workload.native}.c"

        own = [source, native, settings.suite / "inputs.py", *sorted(BENCH.glob("lib/*"))]
        installed = [(path, path.stat().st_mtime_ns) for path in (*self.class_path, settings.reference / "lib")]
        inputs = (workload, settings.peer_flags, installed, [path.read_text() for path in own if path.exists()])
        version, stamp = hashlib.sha256(repr(inputs).encode()).hexdigest(), self.folder / "stamp"
        if not stamp.exists() or stamp.read_text() != version:
            self._build(source, native)
            stamp.write_text(version)
        if source.exists():
            self.class_path.insert(0, self.folder / ("classes" if workload.loose else "app.jar"))

    def _build(self, source: Path, native: Path) -> None:
        reference, classes = self.settings.reference, empty(self.folder) / "classes"
        if source.exists():
            paths: list[str | Path] = ["-sourcepath", BENCH / "lib", "-cp", _joined([classes, *self.class_path])]
            options = [*(_LINT if source.is_relative_to(BENCH) else ()), *self.workload.module_flags]
            subprocess.check_call([reference / "bin/javac", "-d", classes, *paths, *options, source])
            subprocess.check_call([reference / "bin/jar", "cf", self.folder / "app.jar", "-C", classes, "."])
        if self.workload.native:
            includes = [f"-I{reference}/include", f"-I{reference}/include/linux"]
            library = self.folder / f"lib{native.stem}.so"
            subprocess.check_call(["cc", "-O2", "-shared", "-fPIC", *includes, "-o", library, native])
        for kind, seed in _SEEDS.items() if self.workload.inputs else ():
            generator = [sys.executable, str(self.settings.suite / "inputs.py"), self.workload.inputs]
            subprocess.check_call([*generator, str(seed), reference], cwd=empty(self.folder / kind))

    def _command(self, side: Side, kind: str) -> list[str]:
        workload = self.workload
        flags = shlex.split(self.group.vm) + shlex.split(workload.vm.replace("{libraries}", str(self.libraries)))
        flags += workload.module_flags + side.flags
        flags += [f"-Djava.library.path={self.folder}"] if workload.native else []
        flags = [flag if workload.launcher == "java" else f"-J{flag}" for flag in flags]
        written_jars = [self.folder / kind / "*"] if any((self.folder / kind).glob("*.jar")) else []
        flags += ["-cp", _joined(self.class_path + written_jars)] if self.class_path else []
        values = {"suite": self.settings.suite, "input": self.folder / kind, "seed": _SEEDS[kind]}
        values["libraries"] = self.libraries
        arguments = [argument.format(**values) for argument in shlex.split(workload.args)]
        return [f"{side.jdk}/bin/{workload.launcher}", *flags, *workload.main.split(), *arguments]

    def _run(self, side: Side, kind: str, expected: str = "", folder: Path | None = None) -> tuple[Sample, str]:
        """Runs once on the priming or the timed input. Gives the measures, and a digest of the results."""
        folder, edited = folder or self.run_folder, self.workload.edit
        out = empty(empty(folder) / "out")
        shutil.copytree(side.cache or out, folder / "cache", symlinks=True)  # `out` is still empty
        edit = str(random.randrange(10**8, 10**9))
        if edited:
            (folder / Path(edited).name).write_text(
                (self.settings.suite / edited).read_text().replace("123456789", edit)
            )
        command = self._command(side, kind)
        (folder / "command").write_text(shlex.join(command) + "\n")
        try:
            sample = execute(command, folder, self.settings.timeout)
            stdout = (folder / "stdout").read_bytes()
            digest = hashlib.sha256(stdout.replace(edit.encode(), b"<edit>") if edited else stdout)
            for file in sorted(path for path in out.rglob("*") if path.is_file()):
                digest.update(bytes(file.relative_to(out)) + file.read_bytes())
            metrics = re.findall(rb"^metric (\w+) (\d+(?:\.\d+)?)$", (folder / "stderr").read_bytes(), re.M)
            sample |= {name.decode(): float(value) for name, value in metrics if float(value)}
            digest.update(repr(list(sample)).encode())  # a missing metric is a wrong answer too
            if expected and digest.hexdigest() != expected:
                raise Failure(_DIFFERENT)
        except Failure as failure:
            raise self._kept(folder, str(failure)) from None
        return sample, digest.hexdigest()

    def _kept(self, folder: Path, problem: str) -> Failure:
        kept = folder.rename(tempfile.mkdtemp(prefix=f"{self.workload.name}-", dir=self.settings.work / "failed"))
        return Failure(f"{problem} (see {kept})")

    def _tuned(self, name: str, expected: str) -> tuple[str, Side]:
        """The reference with one tuning and, if it can make and use one, an AOT cache of the priming run."""
        jdk, flags = self.settings.reference, self.settings.peer_flags
        has_collector = any(_COLLECTOR.fullmatch(flag) for flag in flags)
        flags = flags + [flag for flag in _TUNINGS[name] if not (has_collector and _COLLECTOR.fullmatch(flag))]
        cache, verdict = self.folder / f"{name}.aot", self.folder / f"{name}.verdict"
        cached = Side(jdk, [*flags, f"-XX:AOTCache={cache}", "-XX:AOTMode=on", "-Xlog:disable"])
        if not verdict.exists():
            try:
                self._run(Side(jdk, [*flags, f"-XX:AOTCacheOutput={cache}"]), "priming")
                self._run(cached, "priming", expected)
                verdict.write_text("usable")
            except Failure as failure:
                verdict.write_text(str(failure))
        return (f"aot+{name}", cached) if verdict.read_text() == "usable" else (name, Side(jdk, flags))

    def _primed(self, expected: str) -> Side:
        """Our side, with the cache that two runs on the priming input leave."""
        cache = empty(self.settings.work / "primed")
        side = Side(self.settings.jdk, self.settings.flags, cache)
        try:
            for _ in range(2):
                self._run(side, "priming", expected)
                shutil.copytree(self.run_folder / "cache", empty(cache), symlinks=True, dirs_exist_ok=True)
        except Failure as failure:
            side.failure = f"priming: {failure}"
        return side

    def _take_turns(self, sides: dict[str, Side]) -> None:
        """Runs the sides in rotating order. The default side comes first, and its results are the right ones."""
        order, expected = list(sides.values()), ""
        for _ in range(self.group.runs):
            for side in (side for side in order if not side.failure):
                try:
                    sample, expected = self._run(side, "timed", expected)
                    side.samples.append(sample)
                except Failure as failure:
                    if side is sides["default"]:
                        raise
                    side.failure = str(failure)
            order.append(order.pop(0))

    def _take_turns_by_case(self, sides: dict[str, Side]) -> None:
        """Runs both sides at once, a case each in turn, so that a drift in the machine's speed affects both alike."""

        def run(name: str, flag: str) -> tuple[Sample, str] | Failure:
            side = replace(sides[name], flags=[*sides[name].flags, flag])
            try:
                return self._run(side, "timed", folder=self.run_folder / name)
            except Failure as failure:
                return failure

        order = list(sides)
        for _ in range(self.group.runs):
            results = dict(zip(order, in_turns([partial(run, name) for name in order]), strict=True))
            default, ours = results["default"], results["ours"]
            if isinstance(default, Failure):
                raise (
                    Failure(f"{default}; on ours, which it waits for: {ours}") if isinstance(ours, Failure) else default
                )
            sides["default"].samples.append(default[0])
            if isinstance(ours, Failure) or ours[1] != default[1]:
                failure = ours if isinstance(ours, Failure) else self._kept(self.run_folder / "ours", _DIFFERENT)
                sides["ours"].failure = str(failure)
                return
            sides["ours"].samples.append(ours[0])
            order.reverse()

    def measure(self) -> tuple[dict[str, Side], str]:
        """Gives the sides with their samples, and a note for the row."""
        default = Side(self.settings.reference, self.settings.peer_flags)
        ours = Side(self.settings.jdk, self.settings.flags)
        if not self.group.whole_process:
            sides = {"default": default, "ours": ours} | ({"warm": self._primed("")} if self.group.warm_too else {})
            (self._take_turns_by_case if self.group.cases else self._take_turns)(sides)
            return sides, ""

        answer = self._run(default, "priming")[1]
        tuned = dict(self._tuned(name, answer) for name in _TUNINGS)
        remarks = ["no AOT cache could be made"] if tuned.keys() & _TUNINGS else []
        tuned.pop("tiered", None)  # without a cache it is the same as the default
        sides = {"default": default, "first": ours, "repeat": self._primed(answer)} | tuned
        self._take_turns(sides)
        rivals = [name for name in ("default", *tuned) if not sides[name].failure]
        best = min(rivals, key=lambda name: sides[name].medians()["wall_ms"])
        remarks += [f"{name} failed" for name, side in tuned.items() if side.failure]
        return sides | {"best": sides[best]}, "; ".join([f"best: {best}", *remarks])


def _joined(class_path: list[Path]) -> str:
    return ":".join(map(str, class_path))
