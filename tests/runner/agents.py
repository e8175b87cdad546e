"""Agents and debuggers, from tests/agents. Each must see and do on Bromo what it does on HotSpot."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .model import ROOT, Context, Test
from .native import compile_c
from .process import Outcome, require
from .programs import Program, fetch_jars

_FOLDER = ROOT / "tests/agents"
_PATIENCE = 10
_OPEN_TELEMETRY = "io.opentelemetry.javaagent:opentelemetry-javaagent:2.26.1"
# Spans go to the log and nowhere else, and the agent asks nobody where it is running.
_TO_THE_LOG = (
    "-Dotel.traces.exporter=console",
    "-Dotel.metrics.exporter=none",
    "-Dotel.logs.exporter=none",
    "-Dotel.java.enabled.resource.providers=io.opentelemetry.instrumentation.resources.ProcessRuntimeResourceProvider",
)
_MANIFEST = """Premain-Class: {0}
Agent-Class: {0}
Can-Redefine-Classes: true
Can-Retransform-Classes: true
"""


def _agent_jar(name: str, context: Context) -> Path:
    jar = context.folder / "agent.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", _MANIFEST.format(name))
    return jar


def _recorded(context: Context) -> None:
    classes = Program(_FOLDER / "Recorded.java").classes(context)
    outcome = context.ours(f"-javaagent:{_agent_jar('Recorded', context)}", "-cp", classes, "Recorded")
    outcome.expect(stdout=r"^\[first, retransformed, redefined, refused\]$")


def _instrumenting(attaches: bool, context: Context) -> None:
    classes = Program(_FOLDER / "Instrumenting.java").classes(context)
    jar = _agent_jar("Instrumenting", context)
    flag = "-Djdk.attach.allowAttachSelf" if attaches else f"-javaagent:{jar}=options"
    arguments: list[str | Path] = [flag, "-cp", classes, "Instrumenting", jar]
    expected = context.hotspot(*arguments).expect(stdout="^done$")
    for _ in range(context.runs):
        outcome = context.ours("-Xlog:cache=trace:stderr", *arguments)
        outcome.expect_same(expected, with_stderr=False)
    if context.runs > 1:
        outcome.expect(stderr=r"Reused the code of long Instrumenting\.hot")


def _spared_literals(context: Context) -> None:
    classes = Program(_FOLDER / "Spared.java").classes(context)
    flags = ("-XX:+UseZGC", "-XX:StressCollect=20000", "-XX:StressCollectorDelay=3000")
    outcome = context.ours(*flags, f"-javaagent:{_agent_jar('Spared', context)}", "-cp", classes, "Spared")
    outcome.expect(stdout=r"^[1-9] spared, 0 twins$")


def _native_agent(context: Context) -> None:
    library = compile_c(context, _FOLDER / "profiler.c", "-shared", "-fPIC")
    classes = Program(_FOLDER / "Profiled.java").classes(context)
    arguments: list[str | Path] = [
        "-Xmx200m",
        "-Xlog:disable",
        "--enable-native-access=ALL-UNNAMED",
        "-cp",
        classes,
        "Profiled",
    ]
    variables = {"JAVA_TOOL_OPTIONS": f"-agentpath:{library}=options"}
    expected = context.hotspot(*arguments, variables=variables).expect(stdout="^done$")
    context.ours(*arguments, variables=variables).expect_same(expected, with_stderr=False)
    context.ours(f"-agentpath:{library}=refuse", *arguments).expect(1, stdout="agent library failed Agent_OnLoad")
    context.ours("-agentlib:absent", *arguments).expect(1, stdout="Could not find agent library absent")
    context.ours("-javaagent:absent.jar", *arguments).expect(1, stderr="Error opening zip file")


def _meddling(name: str, context: Context) -> None:
    program = Program(ROOT / f"tests/java/{name}.java")
    arguments: list[str | Path] = [*program.words("flags"), "-cp", program.classes(context), program.main_class]
    debugger: list[str | Path] = ["-cp", Program(_FOLDER / "Meddling.java").classes(context), "Meddling"]
    command = [context.jdk / "bin/java", *context.flags, *arguments]
    expected = context.hotspot(*arguments)
    # A short program can end before the debugger has stopped it anywhere, which proves nothing.
    for _ in range(5):
        outcome = context.ours(*debugger, *command, patience=3)
        outcome.expect_same(expected, with_stderr=False)
        if not outcome.stderr.startswith("0 values read"):
            break
    outcome.expect(stderr=r"[1-9]\d* values read")


def _jacoco(context: Context) -> None:
    program = Program(_FOLDER / "Coverage.java")
    (libraries,) = program.libraries(context)
    agent = next(Path(libraries).parent.glob("org.jacoco.agent-*.jar"))
    flag = f"-javaagent:{agent}=output=none,includes=org.apache.*"
    arguments = [flag, "-cp", program.class_path(context), "Coverage"]
    expected = context.hotspot(*arguments).expect(stdout="math3/linear/EigenDecomposition Counter")
    for _ in range(2):  # the second time with stored code
        context.ours(*arguments, patience=_PATIENCE).expect_same(expected, with_stderr=False)


def _spans(outcome: Outcome) -> Counter[tuple[str, ...]]:
    return Counter(re.findall(r"LoggingSpanExporter - '(.*)' : \w+ \w+ (\w+) \[tracer: ([\w.-]+)", outcome.stderr))


def _open_telemetry(context: Context) -> None:
    agent = next(fetch_jars(context, "Telemetry", [_OPEN_TELEMETRY]).glob("opentelemetry-javaagent*.jar"))
    program = Program(ROOT / "tests/ecosystem/SpringBoot.java")
    class_path = program.class_path(context)
    settings = ["-Drequests=100", "-Dspring.datasource.generate-unique-name=false"]
    arguments = [f"-javaagent:{agent}", *_TO_THE_LOG, *settings, "-cp", class_path, program.main_class]
    expected = context.hotspot(*arguments).expect(stderr="'POST /buy/")
    outcome = context.ours(*arguments, patience=_PATIENCE)
    outcome.expect_same(expected, with_stderr=False)
    require(_spans(expected).total() > 1000, f"HotSpot logs only {_spans(expected)}")
    require(_spans(outcome) == _spans(expected), f"the spans are {_spans(outcome)}, not {_spans(expected)}")


def tests() -> Iterator[Test]:
    yield Test("agents", "java-agent", partial(_instrumenting, False), ("default", "stress-deopt", "warm"))
    yield Test("agents", "self-attach", partial(_instrumenting, True))
    yield Test("agents", "recorded", _recorded)
    yield Test("agents", "spared-literals", _spared_literals)
    yield Test("agents", "native-agent", _native_agent)
    yield Test("agents", "debugger", Program(_FOLDER / "Debugging.java").run, ("default", "eager", "baseline"))
    for name in ("Escapes", "VirtualThreads"):
        yield Test("agents", f"meddling-{name}", partial(_meddling, name), ("eager",))
    yield Test("ecosystem", "JaCoCo", _jacoco, on_request=True)
    yield Test("ecosystem", "OpenTelemetry", _open_telemetry, on_request=True)
