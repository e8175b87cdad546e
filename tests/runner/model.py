"""What a test is, and what it is given to run with."""

import fcntl
import hashlib
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .modes import DEFAULT
from .process import Outcome, execute

ROOT = Path(__file__).resolve().parents[2]

# HotSpot with Bromo's object layout, and with exceptions that keep their messages and traces in compiled code.
# HotSpots that start together can race for their counter files, and the loser warns on standard output.
NO_COUNTERS = "-XX:-UsePerfData"
_REFERENCE_FLAGS = ("-XX:+UseCompactObjectHeaders", "-XX:-OmitStackTraceInFastThrow", NO_COUNTERS)
_QUICK_START_FLAGS = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", NO_COUNTERS)
_COLLECTOR = re.compile(r"-XX:\+Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC")
_REFERENCE_TIMEOUT = 600


def _launch(home: Path, tool: str, flags: Iterable[str]) -> list[str]:
    return [str(home / "bin" / tool), *(flag if tool == "java" else f"-J{flag}" for flag in flags)]


@dataclass(frozen=True)
class Context:
    """One run of one test: the two JDKs, the flags of the mode, and an empty folder to work in."""

    jdk: Path
    reference: Path
    cache: Path
    folder: Path
    flags: tuple[str, ...]
    timeout: float
    runs: int  # of a program, in one folder and so with one warm-start cache

    def flags_beside(self, *arguments: str | Path) -> tuple[str, ...]:
        """The flags of the mode, whose collector gives way to one that the test names."""
        names_collector = any(_COLLECTOR.fullmatch(str(argument)) for argument in arguments)
        return tuple(flag for flag in self.flags if not (names_collector and _COLLECTOR.fullmatch(flag)))

    def ours(
        self, *arguments: str | Path, tool: str = "java", patience: int = 1, variables: Mapping[str, str] | None = None
    ) -> Outcome:
        """Runs a launcher of the JDK under test, for at most `patience` times the time-out."""
        command = [*_launch(self.jdk, tool, self.flags_beside(*arguments)), *arguments]
        return execute(command, self.folder, self.timeout * patience, variables)

    def hotspot(
        self, *arguments: str | Path, tool: str = "java", variables: Mapping[str, str] | None = None
    ) -> Outcome:
        """Runs a launcher of the reference JDK, which must end by itself."""
        flags = _REFERENCE_FLAGS if tool == "java" else _QUICK_START_FLAGS
        outcome = execute(
            [*_launch(self.reference, tool, flags), *arguments], self.folder, _REFERENCE_TIMEOUT, variables
        )
        outcome.require(outcome.status is not None and outcome.status >= 0, f"{outcome.ending} on HotSpot")
        return outcome

    def cached(self, name: str, inputs: Iterable[str], fill: Callable[[Path], object]) -> Path:
        """A folder that `fill` has filled, once for these inputs and this reference. Runners may share the cache."""
        key = [str(self.reference), (self.reference / "release").read_text(), *_REFERENCE_FLAGS, *inputs]
        entry = self.cache / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"
        with Path(f"{entry}.state").open("a+") as state:
            fcntl.flock(state, fcntl.LOCK_EX)
            state.seek(0)
            if not (state.read() and entry.is_dir()):
                state.truncate(0)
                shutil.rmtree(entry, ignore_errors=True)
                entry.mkdir()
                fill(entry)
                state.write("whole")
        return entry


@dataclass(frozen=True)
class Test:
    """`run` raises Failure unless the test passes. It runs in `modes`, or in any mode when asked for by name."""

    group: str
    name: str
    run: Callable[[Context], None]
    modes: tuple[str, ...] = (DEFAULT,)
    on_request: bool = False  # it runs only when it, or its group, is asked for


class Scenarios:
    """A group of tests that are functions. It is their decorator."""

    def __init__(self, group: str, on_request: bool = False) -> None:
        self._group, self._on_request = group, on_request
        self._tests: list[Test] = []

    def __call__(self, function: Callable[[Context], None]) -> None:
        name = function.__name__.replace("_", "-")
        self._tests.append(Test(self._group, name, function, on_request=self._on_request))

    def __iter__(self) -> Iterator[Test]:
        return iter(self._tests)
