"""Runs one command, and measures it together with all its descendants."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import subprocess
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

Sample = dict[str, float]
Result = TypeVar("Result")

USAGE = ("wall_ms", "cpu_ms", "rss_mb", "background_ms")

_IGNORED_VARIABLES = ("CLASSPATH", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS")
_PR_SET_CHILD_SUBREAPER = 36
# A process inherits the peak RSS of the one that forked it. So a small shell forks the command, which
# passes to us as an orphan and waits for its standard input to close before it starts.
_GATE = 'exec 3<&0; (exec >stdout 2>stderr; read go <&3; exec "$@" 3<&-) & echo $!'


class Failure(Exception):
    """A run crashed, timed out or gave a wrong answer."""


def _on_alarm(*_: object) -> None:
    raise Failure("time-out")


def prepare() -> None:
    """Makes this process the parent of every orphan below it, which `execute` relies on."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise SystemExit("bench: cannot become a child subreaper")
    signal.signal(signal.SIGALRM, _on_alarm)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _kill_children() -> None:
    """Kills and reaps everything that this process started, including orphans that it has adopted."""
    with contextlib.suppress(ChildProcessError):
        while True:
            for stat in Path("/proc").glob("[0-9]*/stat"):
                with contextlib.suppress(OSError):
                    if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                        os.kill(int(stat.parent.name), signal.SIGKILL)
            os.wait()


def _reap(pid: int, start: float) -> tuple[Sample, str]:
    """Waits until no child is left. Gives their usage, and the first bad ending if there was one."""
    sample, problem = dict.fromkeys(USAGE, 0.0), ""
    with contextlib.suppress(ChildProcessError):
        while True:
            child, status, usage = os.wait4(-1, 0)
            elapsed, code = (time.perf_counter() - start) * 1e3, os.waitstatus_to_exitcode(status)
            if child == pid:
                sample["wall_ms"] = elapsed
            elif sample["wall_ms"]:
                sample["background_ms"] = elapsed - sample["wall_ms"]
            sample["cpu_ms"] += (usage.ru_utime + usage.ru_stime) * 1e3
            sample["rss_mb"] = max(sample["rss_mb"], usage.ru_maxrss / 1024)
            if code < 0 or (code and child == pid):
                who = "" if child == pid else "background process: "
                problem = problem or who + (f"signal {-code}" if code < 0 else f"exit status {code}")
    return sample, problem


def execute(command: list[str], folder: Path, timeout: int) -> Sample:
    """Runs a command and waits for all its descendants. Wall time stops when the command itself exits."""
    environment = {name: value for name, value in os.environ.items() if name not in _IGNORED_VARIABLES}
    environment |= {"XDG_CACHE_HOME": str(folder / "cache"), "LC_ALL": "C.UTF-8", "TZ": "UTC"}
    gate, release = os.pipe()
    pid = int(subprocess.check_output(["sh", "-c", _GATE, "sh", *command], stdin=gate, cwd=folder, env=environment))
    os.close(gate)
    signal.alarm(timeout)
    start = time.perf_counter()
    os.close(release)
    try:
        sample, problem = _reap(pid, start)
    except BaseException:
        _kill_children()
        raise
    finally:
        signal.alarm(0)
    if problem:
        raise Failure(problem)
    return sample


def in_turns(jobs: list[Callable[[str], Result]]) -> list[Result]:
    """Runs two jobs at once, each in a process of its own. Each gets the flag that bench/lib/Turns.java reads."""
    pipes = [os.pipe() for _ in jobs]
    ends = {end for pipe in pipes for end in pipe}

    def work(index: int, result: Connection) -> None:
        prepare()
        own = [pipes[index][0], pipes[1 - index][1]]  # they close with this process, which ends the rival's last wait
        for end in ends.difference(own):
            os.close(end)
        paths = ",".join(f"/proc/{os.getpid()}/fd/{end}" for end in own)
        result.send(jobs[index](f"-Dturns={paths},{index == 0}"))

    workers = []
    try:
        for index in range(len(jobs)):
            receiver, sender = multiprocessing.Pipe(duplex=False)
            worker = multiprocessing.get_context("fork").Process(target=work, args=(index, sender))
            worker.start()
            sender.close()
            workers.append((worker, receiver))
        for end in ends:
            os.close(end)
        results = [receiver.recv() for _, receiver in workers]
    except BaseException:
        _kill_children()
        raise
    for worker, _ in workers:
        worker.join()
    return results
