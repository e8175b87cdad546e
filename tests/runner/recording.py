"""Flight Recorder through its options, `jcmd` and `jfr`."""

from .model import ROOT, Context, Scenarios
from .patient import FIXTURES, find, run_patient, running_patient, wait_until
from .process import Outcome, require
from .programs import Program

scenario = Scenarios("tools")


def _view(context: Context, view: str, name: str) -> Outcome:
    return context.hotspot("view", "--width", "120", view, name, tool="jfr").expect()


@scenario
def recording_finds_planted_methods(context: Context) -> None:
    classes = Program(FIXTURES / "Planted.java").classes(context)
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
    with running_patient(context) as patient:
        patient.jcmd("JFR.start", "name=first", "jdk.CPUTimeSample#enabled=true").expect(stdout="Started recording 1")
        find("does not record jdk.CPUTimeSample", patient.obey("leak"))
        patient.command("GC.run")
        wait_until(lambda: "Old Garbage Collection" in patient.command("JFR.view gc"), "a view of the collection")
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
            find(pattern, patient.command(line))
        find("No available recordings", patient.command("JFR.check"))
    context.hotspot("summary", "a dump.jfr", tool="jfr").expect(stdout=r"^ jdk.ActiveRecording +[1-9]")
    run_patient(context, "leak", "-XX:-FlightRecorder", "-XX:StartFlightRecording").expect(1, stdout="is disabled")
    run_patient(context, "leak", "-XX:FlightRecorderOptions=colour=red").expect(1, stdout="Unknown option 'colour'")
    run_patient(context, "leak", "-XX:StartFlightRecording=settings=missing").expect(1, stdout="not find file")


@scenario
def recording_knows_concurrent_collections(context: Context) -> None:
    for sign, answer in ("+", "true"), ("-", "false"):
        flags = ("-XX:+UseG1GC", f"-XX:{sign}ExplicitGCInvokesConcurrent", "-XX:StartFlightRecording:filename=gc.jfr")
        classes = Program(ROOT / "tests/launch/Probe.java").classes(context)
        context.ours(*flags, "-cp", classes, "Probe", "churn").expect()
        events = context.hotspot("print", "--events", "SystemGC,GCConfiguration", "gc.jfr", tool="jfr")
        events.expect(stdout=f"invokedConcurrent = {answer}").expect(stdout=f"isExplicitGCConcurrent = {answer}")
