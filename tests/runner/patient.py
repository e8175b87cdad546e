"""A Bromo process for tools to work on. It names that process by its number, and touches no other."""

import contextlib
import getpass
import re
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .model import ROOT, Context
from .process import Failure, Outcome, environment_in, require
from .programs import Program

FIXTURES = ROOT / "tests/tools"
_LIFETIME = 180


def find(pattern: str, text: str) -> re.Match[str]:
    match = re.search(pattern, text, re.M)
    if not match:
        raise Failure(f"no {pattern!r} in:\n{text[-2000:]}")
    return match


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        require(time.monotonic() < deadline, f"waited in vain for {what}")
        time.sleep(0.05)


class Patient:
    """tests/tools/Patient.java, running on Bromo."""

    def __init__(self, context: Context, process: "subprocess.Popen[str]") -> None:
        self._context, self._process = context, process
        self.pid = str(process.pid)
        self.socket = Path(f"/tmp/.java_pid{self.pid}")
        self.counters = Path(f"/tmp/hsperfdata_{getpass.getuser()}/{self.pid}")

    def read_until(self, last: str) -> str:
        text = ""
        for line in self._process.stdout or ():
            text += line
            if line.startswith(last):
                return text
        raise Failure(f"the program ended before {last!r}:\n{text[-2000:]}")

    def tell(self, word: str) -> None:
        print(word, file=self._process.stdin, flush=True)

    def obey(self, word: str) -> str:
        self.tell(word)
        return self.read_until("done")

    def tool(self, tool: str, *options: str) -> Outcome:
        return self._context.hotspot(*options, self.pid, tool=tool)

    def jcmd(self, *words: str) -> Outcome:
        return self._context.hotspot(self.pid, *words, tool="jcmd")

    def send(self, request: bytes) -> str:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.socket))
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile().read()

    def command(self, line: str) -> str:
        """What jcmd would send, without the time that it takes to start."""
        return self.send(f"1\0jcmd\0{line}\0\0\0".encode())


@contextlib.contextmanager
def running_patient(context: Context, *flags: str, status: int = 0) -> Iterator[Patient]:
    classes = Program(FIXTURES / "Patient.java").classes(context)
    command = [str(context.jdk / "bin/java"), *context.flags_beside(*flags), *flags, "-cp", str(classes), "Patient"]
    variables = environment_in(context.folder)
    pipe, merged = subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(
        command, cwd=context.folder, env=variables, stdin=pipe, stdout=pipe, stderr=merged, text=True
    ) as process:
        watchdog = threading.Timer(_LIFETIME, process.kill)
        watchdog.start()
        try:
            patient = Patient(context, process)
            patient.read_until("done")
            yield patient
        finally:
            last_words = process.communicate()[0]
            watchdog.cancel()
    require(process.returncode == status, f"the program ended with {process.returncode}:\n{last_words}")
    require(not patient.socket.exists() and not patient.counters.exists(), "it left its socket or its counters")


def run_patient(context: Context, word: str, *flags: str) -> Outcome:
    return context.ours(*flags, "-cp", Program(FIXTURES / "Patient.java").classes(context), "Patient", word)
