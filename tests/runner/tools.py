"""The stock JDK's tools at work on a Bromo process. Each names that process by its number, and touches no other."""

import contextlib
import getpass
import gzip
import os
import re
import resource
import secrets
import signal
import socket
import stat
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .browser import browser
from .model import ROOT, Context, Scenarios
from .observatory import Page
from .process import Failure, Outcome, require
from .programs import Program

scenario = Scenarios("tools")
with_libraries = Scenarios("ecosystem", on_request=True)

_FIXTURES = ROOT / "tests/tools"
_LIFETIME = 180
_LEAK_PATH = r"^path: Patient\$Order java.lang.Object\[\] java.util.ArrayList root Patient$"


def _find(pattern: str, text: str) -> re.Match[str]:
    match = re.search(pattern, text, re.M)
    if not match:
        raise Failure(f"no {pattern!r} in:\n{text[-2000:]}")
    return match


def _await(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        require(time.monotonic() < deadline, f"waited in vain for {what}")
        time.sleep(0.05)


class _Patient:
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
def _patient(context: Context, *flags: str, status: int = 0) -> Iterator[_Patient]:
    classes = Program(_FIXTURES / "Patient.java").classes(context)
    command = [str(context.jdk / "bin/java"), *context.flags_beside(*flags), *flags, "-cp", str(classes), "Patient"]
    variables = {"XDG_CACHE_HOME": str(context.folder / ".cache")}
    pipe, merged = subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(
        command, cwd=context.folder, env=variables, stdin=pipe, stdout=pipe, stderr=merged, text=True
    ) as process:
        watchdog = threading.Timer(_LIFETIME, process.kill)
        watchdog.start()
        try:
            patient = _Patient(context, process)
            patient.read_until("done")
            yield patient
        finally:
            last_words = process.communicate()[0]
            watchdog.cancel()
    require(process.returncode == status, f"the program ended with {process.returncode}:\n{last_words}")
    require(not patient.socket.exists() and not patient.counters.exists(), "it left its socket or its counters")


def _check_dump(context: Context, name: str) -> None:
    """It must be private, its records must fill it up to the one that ends it, and it must have the leak."""
    require(stat.S_IMODE((context.folder / name).stat().st_mode) == 0o600, "others can read the dump")
    dump = (context.folder / name).read_bytes()
    dump = gzip.decompress(dump) if name.endswith(".gz") else dump
    require(dump.startswith(b"JAVA PROFILE 1.0.2\0") and b"customer 9999" in dump, "it is no dump of the leak")
    head, position, tag = struct.Struct(">BII"), 31, 0
    while position + head.size <= len(dump):
        tag, _, size = head.unpack_from(dump, position)
        position += head.size + size
    require(position == len(dump) and tag == 0x2C, "the records of the dump are broken")


def _read_dump(context: Context, name: str) -> Outcome:
    reader = Program(_FIXTURES / "ReadDump.java")
    class_path = ":".join([str(reader.classes(context)), *reader.libraries(context)])
    outcome = context.hotspot("-cp", class_path, "ReadDump", name)
    return outcome.expect(stdout=_LEAK_PATH).expect(stdout=f"^price: {7 << 32 | 5}$").expect(stdout="^last: 42$")


@with_libraries
def heap_dump_reader(context: Context) -> None:
    with _patient(context, "-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError") as patient:
        patient.obey("leak")
        patient.obey("park")
        patient.tool("jmap", "-dump:live,file=leak.hprof").expect()
        patient.obey("exhaust")
    found = _read_dump(context, "leak.hprof").expect(stdout="^orders: 10000$")
    found.expect(stdout=r"^path: root Patient\$OnStack$")
    found.expect(stdout=r"^path: Patient\$OnVirtualStack .*StackChunk.* root java.lang.VirtualThread$")
    for kind in ("Thread", "VirtualThread"):
        found.expect(stdout=rf"^java.lang.{kind} at Patient.parkWith\(Patient.java:\d+\)")
    _read_dump(context, f"java_pid{patient.pid}.hprof").expect(stdout="at Patient.leak")


@scenario
def heap_dump_finds_a_leak(context: Context) -> None:
    with _patient(context) as patient:
        patient.obey("leak")
        patient.obey("park")
        patient.jcmd("GC.holders").expect(stdout=r"^  static Patient\.\w+ -> ArrayList.elementData -> 10000 x Patient")
        patient.tool("jmap", "-histo:live").expect(stdout=r"^ +\d+: +10000 +\d+  Patient\$Order$")
        patient.tool("jmap", "-dump:live,gz=1,file=leak.gz").expect(stdout="^Heap dump file created")
        _check_dump(context, "leak.gz")
        _find("^Unable to create leak.gz: File exists", patient.command("GC.heap_dump leak.gz"))
        _find("^Heap dump file created", patient.command("GC.heap_dump -overwrite leak.gz"))


@scenario
def heap_dump_on_out_of_memory(context: Context) -> None:
    (context.folder / "dumps").mkdir()
    with _patient(context, "-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=dumps") as patient:
        _find("^Heap dump file created", patient.obey("exhaust"))
        require("Dumping" not in patient.obey("exhaust"), "the second error dumped too")
    _check_dump(context, f"dumps/java_pid{patient.pid}.hprof")


@scenario
def heap_dump_through_the_bean(context: Context) -> None:
    with _patient(context, "-Xmx16m") as patient:
        patient.obey("leak")
        resource.prlimit(int(patient.pid), resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        _find("IOException: Unable to write bean.hprof: File too large", patient.obey("dump"))
        resource.prlimit(int(patient.pid), resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        require(patient.obey("dump") == "done\n", "the dump failed")
        _find("IOException: .*File exists", patient.obey("dump"))
        patient.obey("arm")
        _find(rf"^Dumping heap to java_pid{patient.pid}.hprof", patient.obey("exhaust"))
    _check_dump(context, "bean.hprof")


@scenario
def thread_dump_finds_deadlocks(context: Context) -> None:
    with _patient(context) as patient:
        patient.obey("deadlock")
        patient.obey("park")
        os.kill(int(patient.pid), signal.SIGQUIT)
        patient.read_until("Found 2 deadlocks.")
        require(not patient.socket.exists(), "the socket was made unasked")
        dump = patient.tool("jstack", "-l").expect(stdout="^Found 2 deadlocks.$")
        dump.expect(stdout=r'^"monitor-1":\n  waiting to lock monitor .*Patient\$Right\),\n.* held by "monitor-2"')
        dump.expect(stdout=r'^"lock-2":\n  waiting for ownable synchronizer .*\n  which is held by "lock-1"')
        dump.expect(stdout=r"- waiting to lock <0x\w+> \(a Patient\$Left\)\n\t- locked <0x\w+> \(a Patient\$Right\)")
        dump.expect(stdout=r"Locked ownable synchronizers:\n\t- <0x\w+> \(a .*ReentrantLock")
        patient.jcmd("Thread.dump_to_file", "-format=json", "threads.json").expect(stdout="^Created")
        _find('"virtual": true', (context.folder / "threads.json").read_text())


@scenario
def native_memory_finds_direct_buffers(context: Context) -> None:
    with _patient(context, "-XX:NativeMemoryTracking=summary") as patient:
        patient.jcmd("VM.native_memory", "baseline").expect(stdout="^Baseline taken")
        patient.obey("buffers")
        _find(r"Unsafe \(committed=64MB \+64MB\)", patient.command("VM.native_memory summary.diff scale=MB"))
        report = patient.command("VM.native_memory summary")
        _find(r"^- +Warm-start cache \(", report)
        total, *parts = (int(figure) for figure in re.findall(r"resident=(\d+)KB", report))
        kernel = int(_find(r"^VmRSS:\s+(\d+)", Path(f"/proc/{patient.pid}/status").read_text())[1])
        require(total == sum(parts) and abs(total - kernel) < kernel / 20, f"the kernel has {kernel}KB:\n{report}")


@scenario
def commands(context: Context) -> None:
    with _patient(context, "-Xmx64m", "-XX:+DisableExplicitGC", "-Dplanted=here") as patient:
        patient.tool("jinfo").expect(
            stdout=r"^planted=here(.|\n)*-XX:MaxHeapSize=67108864(.|\n)*^java_command: Patient"
        )
        patient.tool("jinfo", "-flag", "+HeapDumpOnOutOfMemoryError").expect()
        patient.tool("jinfo", "-flag", "HeapDumpOnOutOfMemoryError").expect(stdout=r"^-XX:\+HeapDumpOnOutOf")
        context.ours(patient.pid, "VM.version", tool="jcmd").expect(stdout="^Bromo .*\nJDK 25")
        for line, pattern in {
            "help": "^Thread.print$",
            "help GC.heap_dump": r"^Syntax: GC.heap_dump <filename> \[-gz=<value>\]",
            "GC.run": r"\Z",
            "GC.heap_info": r"limit 65536K\n(.|\n)*(Tenured|Old) Gen\w* +used [1-9]",
            "VM.flags -all": r"bool UseCompressedOops += true",
            "VM.metaspace": r"^Total Usage - \d loaders, \d{3,} classes",
            "VM.classloader_stats": r"[1-9]\d* +\d+  jdk.internal.loader.ClassLoaders\$AppClassLoader",
            "VM.uptime": r"^\d+\.\d{3} s",
            "Compiler.codecache": r"^CodeCache: size=\d+Kb used=[1-9]",
        }.items():
            _find(rf"\A0\n(.|\n)*{pattern}", patient.command(line))


@scenario
def bad_requests(context: Context) -> None:
    with _patient(context) as patient:
        patient.jcmd("VM.nonsense").expect(1, stderr="Unknown diagnostic command 'VM.nonsense'")
        require(stat.S_IMODE(patient.socket.stat().st_mode) == 0o600, "others can use the socket")
        _find(r"\A101\nOnly version 1", patient.send(b"7\0"))
        _find(r"\A-1\nOperation dance not recognized", patient.send(b"1\0dance\0\0\0\0"))
        for request in (b"", b"1\0jcmd\0help", b"x" * 8192):
            _find(r"\A-1\nMalformed request", patient.send(request))
        for line, pattern in {
            "GC.heap_dump": "'filename' is mandatory",
            "GC.heap_dump -gz=many x": "type INT, not 'many'",
            "GC.heap_dump -gz=10 x": "out of range",
            "GC.run 'now": "Unknown argument 'now",
            "VM.set_flag MaxHeapSize 1": "cannot be changed",
            "VM.native_memory summary.diff": "No baseline",
        }.items():
            _find(rf"\A-1\n.*{pattern}", patient.command(line))
        patient.socket.unlink()
        patient.jcmd("VM.version").expect(stdout="^Bromo")
        patient.tell("exit")  # from native code, which must clean up too


def _console(context: Context, *arguments: str) -> Outcome:
    export = "--add-exports=jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED"
    return context.hotspot(export, "-cp", Program(_FIXTURES / "Console.java").classes(context), "Console", *arguments)


@scenario
def jmx_at_a_port(context: Context) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    password = secrets.token_hex()
    for name, text in {"passwords": f"tester {password}", "access": "tester readwrite"}.items():
        (context.folder / name).touch(0o600)
        (context.folder / name).write_text(text)
    settings = ("host=127.0.0.1", f"port={port}", "ssl=false", "password.file=passwords", "access.file=access")
    flags = [f"-Dcom.sun.management.jmxremote.{setting}" for setting in settings]
    with _patient(context, "-Djava.rmi.server.hostname=127.0.0.1", *flags):
        address = f"service:jmx:rmi:///jndi/rmi://127.0.0.1:{port}/jmxrmi"
        console = _console(context, address, "tester", password).expect(stdout=r'^JDK 25(.|\n)*^"main" #\d+ ')
        console.expect(stdout="^vmLog$").require("gcHeapDump" not in console.stdout, "a local command is offered")
        _console(context, address, "tester", "wrong").expect(1, stderr="Authentication failed")


@scenario
def sudden_ends_leave_nothing(context: Context) -> None:
    for word, status in {"exhaust": 3, "crash": -signal.SIGABRT}.items():
        with _patient(context, "-Xmx16m", "-XX:+ExitOnOutOfMemoryError", status=status) as patient:
            _await(patient.counters.exists, "the counters")
            patient.jcmd("VM.version").expect()
            patient.tell(word)


@scenario
def counters_and_jmx(context: Context) -> None:
    flag = "-Djava.rmi.server.hostname=127.0.0.1"
    with _patient(context, flag) as patient:
        _await(patient.counters.exists, "the counters")
        patient.jcmd("GC.run").expect()
        _await(lambda: b"Diagnostic Command" in patient.counters.read_bytes(), "the next sample")
        for outcome in (patient.tool("jstat", "-gc"), context.ours("-gc", patient.pid, tool="jstat")):
            names, figures = (line.split() for line in outcome.expect().stdout.splitlines())
            columns = dict(zip(names, figures, strict=True))
            outcome.require(columns["FGC"] == "1" and float(columns["OU"]) > 100, f"wrong figures: {columns}")
            outcome.require(not outcome.stderr, "jstat complains")
        console = _console(context, patient.pid)
        console.expect(stdout=rf"^Patient \[.*{flag}\] true$").expect(stdout="^gcClassHistogram$")
        console.expect(stdout=r'^JDK 25(.|\n)*^"main" #\d+ (.|\n)*Locked ownable')


def _run_patient(context: Context, word: str, *flags: str) -> Outcome:
    return context.ours(*flags, "-cp", Program(_FIXTURES / "Patient.java").classes(context), "Patient", word)


@scenario
def log_rotation(context: Context) -> None:
    _run_patient(context, "collect", "-XX:+UseSerialGC", "-Xlog:gc*:file=gc.log::filecount=3,filesize=1k").expect()
    logs = {path.name: path.read_text() for path in context.folder.glob("gc.log*")}
    require(sorted(logs) == ["gc.log", "gc.log.0", "gc.log.1", "gc.log.2"], f"the files are {sorted(logs)}")
    require(all(len(text) < 1300 for text in logs.values()), "a file is too long")
    _find(r"GC\(39\) Tenured: \d+K\(\d+K\)->\d+K\(\d+K\)$", "".join(logs.values()))
    for _ in range(2):
        context.ours("-Xlog:gc:start.log", "-version").expect()
    _find(r"\] Using ", (context.folder / "start.log.0").read_text())
    context.ours("-Xlog:gc:bad.log::filecount=x", "-version").expect(1, stdout="filecount must be in range")


@scenario
def log_changes_while_running(context: Context) -> None:
    with _patient(context, "-XX:+UseG1GC") as patient:
        patient.jcmd("VM.log", "what=gc,nonsense", "output=bad.log").expect(1, stderr="Invalid tag 'nonsense'")
        for words, pattern in {
            "what=gc=loud": "Invalid level 'loud'",
            "what=gc decorators=uptime,colour": "Invalid decorator 'colour'",
            "output=#2": "Invalid output index",
            "output=file=": "has no name",
            "output=missing/gc.log": "Error opening log file",
            "output=bad.log output_options=filecount=x": "filecount must be in range",
        }.items():
            _find(rf"\A-1\n.*{pattern}", patient.command(f"VM.log {words}"))
        unchanged = r"^ #0: stdout all=warning uptime,level,tags\n #1: stderr all=off .*\n\Z"
        _find(unchanged, patient.command("VM.log list"))
        require(not (context.folder / "bad.log").exists(), "a refused request made a file")

        patient.jcmd("VM.log", "what=gc,gc+start,gc+cpu", "output=gc.log", "decorators=tags").expect()
        _find(r"^ #2: file=gc.log all=off,gc=info,gc\+start=info,gc\+cpu=info tags$", patient.command("VM.log"))
        patient.command("GC.run")
        patient.command("VM.log disable")
        patient.command("GC.run")
        log = (context.folder / "gc.log").read_text()
        _find(r"\A\[gc,start\] (GC\(\d+\) )(Pause Full .*)\n\[gc +\] \1\2 .*ms\n\[gc,cpu +\] \1User=.*\n\Z", log)

        for _ in range(3):
            patient.tell("collect")
        for number in range(200):
            line = "disable" if number % 20 == 19 else f"what=gc*,safepoint output=busy{number}.log"
            require(patient.command(f"VM.log {line}") == "0\n", f"VM.log {line} failed")
    for path in context.folder.glob("busy*.log"):
        for line in path.read_text().splitlines():
            _find(r'^(\[.*?\]){3} (GC\(\d+\) |Safepoint "\w+"(, [\w ]+: \d{1,11} ns){4}$)', line)


def _view(context: Context, view: str, name: str) -> Outcome:
    return context.hotspot("view", "--width", "120", view, name, tool="jfr").expect()


@scenario
def recording_finds_planted_methods(context: Context) -> None:
    classes = Program(_FIXTURES / "Planted.java").classes(context)
    loaded = context.ours("-Xlog:class+load", "-cp", classes, "Planted", "1").expect(stdout=r"Planted\$Finished")
    require("jdk.jfr.internal" not in loaded.stdout, "the recorder is loaded without a recording")
    option = "-XX:StartFlightRecording:filename=run.jfr,jdk.ExecutionSample#period=2ms"
    context.ours(option, "-cp", classes, "Planted", "1500", "virtual").expect(stdout="Started recording 1")
    _view(context, "hot-methods", "run.jfr").expect(stdout=r"^-+ -+ -+\nPlanted.hot\(long\) ")
    _view(context, "allocation-by-site", "run.jfr").expect(stdout=r"^-+ -+\nPlanted.wasteful\(\) ")
    samples = context.hotspot("print", "--events", "ExecutionSample", "--stack-depth", "64", "run.jfr", tool="jfr")
    samples.expect(
        stdout=r'"worker" .*virtual.\n.*\n.*\n +Planted.hot.*\n(.*Planted.*\n){24} +java.lang.VirtualThread.run'
    )
    views = _view(context, "all-views", "run.jfr")
    for pattern in (
        "^Program Arguments: Planted 1500",
        r"^Number of Pauses: \d",
        "^Dump Reason: No remaining non-daemon",
    ):
        views.expect(stdout=pattern)


@scenario
def recording_by_jcmd(context: Context) -> None:
    with _patient(context) as patient:
        patient.jcmd("JFR.start", "name=first", "jdk.CPUTimeSample#enabled=true").expect(stdout="Started recording 1")
        _find("does not record jdk.CPUTimeSample", patient.obey("leak"))
        patient.command("GC.run")
        _await(lambda: "Old Garbage Collection" in patient.command("JFR.view gc"), "a view of the collection")
        for line, pattern in {
            "JFR.check": r"\A0\nRecording 1: name=first .*\(running\)",
            "JFR.configure stackdepth=128": r"\A0\nStack depth: 128",
            'JFR.dump name=first filename="a dump.jfr"': r"\A0\nDumped recording",
            "help JFR.configure": r"\A0\n(.*\n)*Syntax: .*stackdepth",
            "help JFR.dump": "^Syntax : JFR.dump",
            "JFR.dump name=missing": r"\A-1\nCould not find missing",
            "JFR.dump filename=missing/dump.jfr": r"\A-1\nDump failed",
            "JFR.start duration=soon": r"\A-1\n",
            "JFR.configure stackdepth=deep": r"\A-1\nIllegal value",
            "JFR.stop name=first": r"\A0\nStopped recording",
        }.items():
            _find(pattern, patient.command(line))
        _find("No available recordings", patient.command("JFR.check"))
    context.hotspot("summary", "a dump.jfr", tool="jfr").expect(stdout=r"^ jdk.ActiveRecording +[1-9]")
    _run_patient(context, "leak", "-XX:-FlightRecorder", "-XX:StartFlightRecording").expect(1, stdout="is disabled")
    _run_patient(context, "leak", "-XX:FlightRecorderOptions=colour=red").expect(1, stdout="Unknown option 'colour'")
    _run_patient(context, "leak", "-XX:StartFlightRecording=settings=missing").expect(1, stdout="not find file")


@scenario
def crash_report(context: Context) -> None:
    flags = ("-Xmx64m", "-XX:-UsePerfData", "-XX:ErrorFile=crash.txt")
    _run_patient(context, "crash", *flags).expect(-signal.SIGABRT, stderr="The report is in crash.txt")
    report = (context.folder / "crash.txt").read_text()
    for part in ("rip=", "at Patient.obey", "^Flags: .*MaxHeapSize=67108864", r"^Recent compilations:\n +\d+ \w+ +0x"):
        _find(part, report)


def _observe(context: Context, *flags: str) -> Page:
    with _patient(context, *flags) as patient:
        patient.obey("leak")
        patient.jcmd("VM.observe", "now.html").expect(stdout="^Wrote /.*/now.html$")
        _find("Could not write now.html: File exists", patient.command("VM.observe now.html"))
        _find("^Wrote ", patient.command("VM.observe -overwrite now.html"))
    return Page(context.folder / "now.html")


@scenario
def observatory_snapshot(context: Context) -> None:
    page = _observe(context, "-Xmx16m")
    require(not page.data["film"]["isStepped"] and "main" in page.method_names(), "it has no frame of main")
    require(page.data["heap"]["collections"], "it has none of the latest collections")
    _find("^static Patient", page.data["holdings"][0]["holders"][0][1])


@with_libraries
def observatory_snapshot_page(context: Context) -> None:
    with browser(context.folder) as tab:
        _observe(context, "-Xmx16m").tour(tab)
        (context.folder / "now.html").unlink()
        _observe(context, "-Xmx16m", "-XX:Observe=run.html", "-XX:ObserveSteps=0").tour(tab)
