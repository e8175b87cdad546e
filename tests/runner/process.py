"""Runs a command in a fixed environment, and judges what came of it."""

import contextlib
import difflib
import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

Command = Sequence[str | Path]

_IGNORED_VARIABLES = ("CLASSPATH", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS")
_READ_LIMIT = 16 << 20
_SHOWN_LINES = 24
_SHOWN_COLUMNS = 240
_running: set[int] = set()


class Failure(Exception):
    """A test did not pass. The message says how."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def _excerpt(lines: list[str]) -> str:
    shown = [line[:_SHOWN_COLUMNS] for line in lines[:_SHOWN_LINES]]
    return "\n".join(shown + ["..."] * (len(lines) > _SHOWN_LINES))


@dataclass(frozen=True)
class Outcome:
    """What a command did. `status` is negative for a signal, and None for a time-out."""

    command: str
    status: int | None
    stdout: str
    stderr: str

    @property
    def ending(self) -> str:
        if self.status is None:
            return "time-out"
        return f"signal {-self.status} ({signal.strsignal(-self.status)})" if self.status < 0 else f"exit {self.status}"

    def require(self, condition: object, complaint: str) -> None:
        if not condition:
            stderr = f"\nstderr:\n{_excerpt(self.stderr.splitlines())}" if self.stderr else ""
            raise Failure(f"{complaint}{stderr}\n$ {self.command}")

    def expect(self, status: int = 0, stdout: str = "", stderr: str = "") -> "Outcome":
        """Requires this status, and a match for each regular expression somewhere in its stream."""
        shown = f"\nstdout:\n{_excerpt(self.stdout.splitlines())}" if self.stdout else ""
        self.require(self.status == status, f"{self.ending}, not exit {status}{shown}")
        self.require(re.search(stdout, self.stdout, re.M), f"stdout does not match {stdout!r}{shown}")
        self.require(re.search(stderr, self.stderr, re.M), f"stderr does not match {stderr!r}")
        return self

    def expect_same(self, reference: "Outcome", *, with_stderr: bool) -> None:
        """Requires the reference's status and stdout, and its stderr if asked."""
        complaints = [] if self.status == reference.status else [f"{self.ending}, where HotSpot has {reference.ending}"]
        streams = {"stdout": (reference.stdout, self.stdout)}
        if with_stderr:
            streams["stderr"] = (reference.stderr, self.stderr)
        for name, (wanted, got) in streams.items():
            if wanted != got:
                changes = difflib.unified_diff(wanted.split("\n"), got.split("\n"), n=1, lineterm="")
                complaints.append(f"{name} differs (-HotSpot +ours):\n{_excerpt(list(islice(changes, 2, 100)))}")
        self.require(not complaints, "\n".join(complaints))


def expect_same_files(reference: Path, ours: Path) -> None:
    """Requires two folders to hold the same files, and some."""
    wanted, got = (
        {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        for folder in (reference, ours)
    )
    differing = sorted(str(path) for path in wanted | got if wanted.get(path) != got.get(path))
    if differing or not wanted:
        raise Failure(f"{len(differing)} of {len(wanted)} files differ from {reference}:\n{_excerpt(differing)}")


def _kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def kill_running() -> None:
    """Ends every command in progress. They have sessions of their own, so a Ctrl-C does not reach them."""
    for leader in _running.copy():
        _kill_group(leader)


def environment_in(folder: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _IGNORED_VARIABLES}
    return inherited | {"LC_ALL": "C.UTF-8", "TZ": "UTC", "XDG_CACHE_HOME": str(folder / ".cache")}


def execute(command: Command, folder: Path, timeout: float, variables: Mapping[str, str] | None = None) -> Outcome:
    """Runs a command in a folder. Nothing that it started outlives the call."""
    arguments = [str(argument) for argument in command]
    environment = environment_in(folder) | dict(variables or {})
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        _running.add(process.pid)
        try:
            status: int | None = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _kill_group(process.pid)
            _running.discard(process.pid)
            process.wait()
        texts = [os.pread(file.fileno(), _READ_LIMIT, 0).decode(errors="backslashreplace") for file in (stdout, stderr)]
    return Outcome(shlex.join(arguments), status, *texts)
