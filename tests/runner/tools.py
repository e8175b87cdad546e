"""The stock JDK's tools at work on a Bromo process."""

import gzip
import os
import re
import resource
import secrets
import signal
import socket
import stat
import struct
from pathlib import Path

from .model import Context, Scenarios
from .patient import FIXTURES, find, run_patient, running_patient, wait_until
from .process import Outcome, require
from .programs import Program

scenario = Scenarios("tools")
with_libraries = Scenarios("ecosystem", on_request=True)

_LEAK_PATH = r"^path: Patient\$Order java.lang.Object\[\] java.util.ArrayList root Patient$"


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
    reader = Program(FIXTURES / "ReadDump.java")
    class_path = reader.class_path(context)
    outcome = context.hotspot("-cp", class_path, "ReadDump", name)
    return outcome.expect(stdout=_LEAK_PATH).expect(stdout=f"^price: {7 << 32 | 5}$").expect(stdout="^last: 42$")


@with_libraries
def heap_dump_reader(context: Context) -> None:
    with running_patient(context, "-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError") as patient:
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
    with running_patient(context) as patient:
        patient.obey("leak")
        patient.obey("park")
        patient.jcmd("GC.holders").expect(stdout=r"^  static Patient\.\w+ -> ArrayList.elementData -> 10000 x Patient")
        patient.tool("jmap", "-histo:live").expect(stdout=r"^ +\d+: +10000 +\d+  Patient\$Order$")
        patient.tool("jmap", "-dump:live,gz=1,file=leak.gz").expect(stdout="^Heap dump file created")
        _check_dump(context, "leak.gz")
        find("^Unable to create leak.gz: File exists", patient.command("GC.heap_dump leak.gz"))
        find("^Heap dump file created", patient.command("GC.heap_dump -overwrite leak.gz"))


@scenario
def heap_dump_on_out_of_memory(context: Context) -> None:
    (context.folder / "dumps").mkdir()
    with running_patient(context, "-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=dumps") as patient:
        find("^Heap dump file created", patient.obey("exhaust"))
        require("Dumping" not in patient.obey("exhaust"), "the second error dumped too")
    _check_dump(context, f"dumps/java_pid{patient.pid}.hprof")


@scenario
def heap_dump_through_the_bean(context: Context) -> None:
    with running_patient(context, "-Xmx16m") as patient:
        patient.obey("leak")
        resource.prlimit(int(patient.pid), resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        find("IOException: Unable to write bean.hprof: File too large", patient.obey("dump"))
        resource.prlimit(int(patient.pid), resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        require(patient.obey("dump") == "done\n", "the dump failed")
        find("IOException: .*File exists", patient.obey("dump"))
        patient.obey("arm")
        find(rf"^Dumping heap to java_pid{patient.pid}.hprof", patient.obey("exhaust"))
    _check_dump(context, "bean.hprof")


@scenario
def thread_dump_finds_deadlocks(context: Context) -> None:
    with running_patient(context) as patient:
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
        find('"virtual": true', (context.folder / "threads.json").read_text())


@scenario
def native_memory_finds_direct_buffers(context: Context) -> None:
    with running_patient(context, "-XX:NativeMemoryTracking=summary") as patient:
        patient.jcmd("VM.native_memory", "baseline").expect(stdout="^Baseline taken")
        patient.obey("buffers")
        find(r"Unsafe \(committed=64MB \+64MB\)", patient.command("VM.native_memory summary.diff scale=MB"))
        report = patient.command("VM.native_memory summary")
        find(r"^- +Warm-start cache \(", report)
        total, *parts = (int(figure) for figure in re.findall(r"resident=(\d+)KB", report))
        kernel = int(find(r"^VmRSS:\s+(\d+)", Path(f"/proc/{patient.pid}/status").read_text())[1])
        require(total == sum(parts) and abs(total - kernel) < kernel / 20, f"the kernel has {kernel}KB:\n{report}")


@scenario
def commands(context: Context) -> None:
    with running_patient(context, "-Xmx64m", "-XX:+DisableExplicitGC", "-Dplanted=here") as patient:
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
            find(rf"\A0\n(.|\n)*{pattern}", patient.command(line))


@scenario
def bad_requests(context: Context) -> None:
    with running_patient(context) as patient:
        patient.jcmd("VM.nonsense").expect(1, stderr="Unknown diagnostic command 'VM.nonsense'")
        require(stat.S_IMODE(patient.socket.stat().st_mode) == 0o600, "others can use the socket")
        find(r"\A101\nOnly version 1", patient.send(b"7\0"))
        find(r"\A-1\nOperation dance not recognized", patient.send(b"1\0dance\0\0\0\0"))
        for request in (b"", b"1\0jcmd\0help", b"x" * (256 << 10)):
            find(r"\A-1\nMalformed request", patient.send(request))
        for line, pattern in {
            "GC.heap_dump": "'filename' is mandatory",
            "GC.heap_dump -gz=many x": "type INT, not 'many'",
            "GC.heap_dump -gz=10 x": "out of range",
            "GC.run 'now": "Unknown argument 'now",
            "VM.set_flag MaxHeapSize 1": "cannot be changed",
            "VM.native_memory summary.diff": "No baseline",
        }.items():
            find(rf"\A-1\n.*{pattern}", patient.command(line))
        patient.socket.unlink()
        patient.jcmd("VM.version").expect(stdout="^Bromo")
        patient.tell("exit")  # from native code, which must clean up too


def _console(context: Context, *arguments: str) -> Outcome:
    export = "--add-exports=jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED"
    return context.hotspot(export, "-cp", Program(FIXTURES / "Console.java").classes(context), "Console", *arguments)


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
    with running_patient(context, "-Djava.rmi.server.hostname=127.0.0.1", *flags):
        address = f"service:jmx:rmi:///jndi/rmi://127.0.0.1:{port}/jmxrmi"
        console = _console(context, address, "tester", password).expect(stdout=r'^JDK 25(.|\n)*^"main" #\d+ ')
        console.expect(stdout="^vmLog$").require("gcHeapDump" not in console.stdout, "a local command is offered")
        _console(context, address, "tester", "wrong").expect(1, stderr="Authentication failed")


@scenario
def sudden_ends_leave_nothing(context: Context) -> None:
    for word, status in {"exhaust": 3, "crash": -signal.SIGABRT}.items():
        with running_patient(context, "-Xmx16m", "-XX:+ExitOnOutOfMemoryError", status=status) as patient:
            wait_until(patient.counters.exists, "the counters")
            patient.jcmd("VM.version").expect()
            patient.tell(word)


@scenario
def counters_and_jmx(context: Context) -> None:
    flag = "-Djava.rmi.server.hostname=127.0.0.1"
    with running_patient(context, flag) as patient:
        wait_until(patient.counters.exists, "the counters")
        patient.jcmd("GC.run").expect()
        wait_until(lambda: b"Diagnostic Command" in patient.counters.read_bytes(), "the next sample")
        for outcome in (patient.tool("jstat", "-gc"), context.ours("-gc", patient.pid, tool="jstat")):
            names, figures = (line.split() for line in outcome.expect().stdout.splitlines())
            columns = dict(zip(names, figures, strict=True))
            outcome.require(columns["FGC"] == "1" and float(columns["OU"]) > 100, f"wrong figures: {columns}")
            outcome.require(not outcome.stderr, "jstat complains")
        console = _console(context, patient.pid)
        console.expect(stdout=rf"^Patient \[.*{flag}\] true$").expect(stdout="^gcClassHistogram$")
        console.expect(stdout=r'^JDK 25(.|\n)*^"main" #\d+ (.|\n)*Locked ownable')


@scenario
def crash_report(context: Context) -> None:
    flags = ("-Xmx64m", "-XX:-UsePerfData", "-XX:ErrorFile=crash.txt")
    run_patient(context, "crash", *flags).expect(-signal.SIGABRT, stderr="The report is in crash.txt")
    report = (context.folder / "crash.txt").read_text()
    for part in ("rip=", "at Patient.obey", "^Flags: .*MaxHeapSize=67108864", r"^Recent compilations:\n +\d+ \w+ +0x"):
        find(part, report)
