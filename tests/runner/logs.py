"""-Xlog's files, and VM.log in a running process."""

from .model import Context, Scenarios
from .patient import find, run_patient, running_patient
from .process import require

scenario = Scenarios("tools")


@scenario
def log_rotation(context: Context) -> None:
    run_patient(context, "collect", "-XX:+UseSerialGC", "-Xlog:gc*:file=gc.log::filecount=3,filesize=1k").expect()
    logs = {path.name: path.read_text() for path in context.folder.glob("gc.log*")}
    require(sorted(logs) == ["gc.log", "gc.log.0", "gc.log.1", "gc.log.2"], f"the files are {sorted(logs)}")
    require(all(len(text) < 1300 for text in logs.values()), "a file is too long")
    find(r"GC\(39\) Tenured: \d+K\(\d+K\)->\d+K\(\d+K\)$", "".join(logs.values()))
    for _ in range(2):
        context.ours("-Xlog:gc:start.log", "-version").expect()
    find(r"\] Using ", (context.folder / "start.log.0").read_text())
    context.ours("-Xlog:gc:bad.log::filecount=x", "-version").expect(1, stdout="filecount must be in range")


@scenario
def log_changes_while_running(context: Context) -> None:
    with running_patient(context, "-XX:+UseG1GC") as patient:
        patient.jcmd("VM.log", "what=gc,nonsense", "output=bad.log").expect(1, stderr="Invalid tag 'nonsense'")
        for words, pattern in {
            "what=gc=loud": "Invalid level 'loud'",
            "what=gc decorators=uptime,colour": "Invalid decorator 'colour'",
            "output=#2": "Invalid output index",
            "output=file=": "has no name",
            "output=missing/gc.log": "Error opening log file",
            "output=bad.log output_options=filecount=x": "filecount must be in range",
        }.items():
            find(rf"\A-1\n.*{pattern}", patient.command(f"VM.log {words}"))
        unchanged = r"^ #0: stdout all=warning uptime,level,tags\n #1: stderr all=off .*\n\Z"
        find(unchanged, patient.command("VM.log list"))
        require(not (context.folder / "bad.log").exists(), "a refused request made a file")

        patient.jcmd("VM.log", "what=gc,gc+start,gc+cpu", "output=gc.log", "decorators=tags").expect()
        find(r"^ #2: file=gc.log all=off,gc=info,gc\+start=info,gc\+cpu=info tags$", patient.command("VM.log"))
        patient.command("GC.run")
        patient.command("VM.log disable")
        patient.command("GC.run")
        log = (context.folder / "gc.log").read_text()
        find(r"\A\[gc,start\] (GC\(\d+\) )(Pause Full .*)\n\[gc +\] \1\2 .*ms\n\[gc,cpu +\] \1User=.*\n\Z", log)

        for _ in range(3):
            patient.tell("collect")
        for number in range(200):
            line = "disable" if number % 20 == 19 else f"what=gc*,safepoint output=busy{number}.log"
            require(patient.command(f"VM.log {line}") == "0\n", f"VM.log {line} failed")
    for path in context.folder.glob("busy*.log"):
        for line in path.read_text().splitlines():
            find(r'^(\[.*?\]){3} (GC\(\d+\) |Safepoint "\w+"(, [\w ]+: \d{1,11} ns){4}$)', line)
