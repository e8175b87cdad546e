"""Real software at work on Bromo: the programs of tests/ecosystem, Maven, and the JDK's own tools."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from .memory import run_within
from .model import ROOT, Context, Test
from .process import execute, expect_same_files
from .programs import DOWNLOAD_TIMEOUT, Program

_FOLDER = ROOT / "tests/ecosystem"
PROJECT = _FOLDER / "project"
_PATIENCE = 10
_SERVICE_MEGABYTES = 192


def _maven(context: Context) -> None:
    def build(folder: Path, java_home: Path, flags: tuple[str, ...] = ()) -> None:
        shutil.copytree(PROJECT, folder, dirs_exist_ok=True)
        variables = {"JAVA_HOME": str(java_home), "JAVA_TOOL_OPTIONS": " ".join(flags)}
        log = execute(["mvn", "--batch-mode", "package"], folder, DOWNLOAD_TIMEOUT, variables).expect().stdout
        results = folder / "results"
        shutil.copytree(folder / "target/classes", results)
        shutil.copy(folder / "target/ledger-1.jar", results)
        (results / "tests").write_text(repr(re.findall(r"Tests run: \d+, Failures: \d+, Errors: \d+", log)))

    sources = [path.read_text() for path in sorted(PROJECT.rglob("*.*"))]
    expected = context.cached("Maven", sources, lambda folder: build(folder, context.reference))
    build(context.folder, context.jdk, context.flags)
    expect_same_files(expected / "results", context.folder / "results")


def _same_files(context: Context, tool: str, arguments: Callable[[Path], list[str | Path]]) -> None:
    """The tool must write the same files on both VMs into the folder that `arguments` is given."""
    theirs, ours = context.folder / "hotspot", context.folder / "ours"
    theirs.mkdir()
    ours.mkdir()
    context.hotspot(*arguments(theirs), tool=tool).expect()
    context.ours(*arguments(ours), tool=tool, patience=_PATIENCE).expect()
    expect_same_files(theirs, ours)


def _javadoc(context: Context) -> None:
    flags = ["-quiet", "-notimestamp", "-private", "-Xdoclint:none", "-linksource", "-use"]
    sources = [*sorted(ROOT.glob("tests/java/support/*.java")), *sorted(PROJECT.glob("src/main/**/*.java"))]
    _same_files(context, "javadoc", lambda folder: [*flags, "-d", folder, *sources])


def _jar(context: Context) -> None:
    flags = ["--create", "--date=2025-01-01T00:00:00Z", "--main-class=Hello"]
    _same_files(context, "jar", lambda folder: [*flags, "--file", folder / "a.jar", "-C", ROOT / "tests/java", "."])


def _jshell(context: Context) -> None:
    # Its default engine is a second VM under a debugger. Naming that keeps it from falling back to another.
    engine = ["--execution", "jdi:hostname(127.0.0.1)"]
    arguments = [*engine, f"-J-Djava.util.prefs.userRoot={context.folder}", str(_FOLDER / "session.jsh")]
    expected = context.hotspot(*arguments, tool="jshell").expect(stdout="^area 42.0$")
    context.ours(*arguments, tool="jshell", patience=_PATIENCE).expect_same(expected, with_stderr=False)


def _spring_boot_in_a_budget(context: Context) -> None:
    program = Program(_FOLDER / "SpringBoot.java")
    class_path = program.class_path(context)
    arguments = ["-Drequests=5000", "-cp", class_path, program.main_class]
    expected = context.hotspot(*arguments).expect()
    patient = replace(context, timeout=context.timeout * _PATIENCE)
    for _ in range(2):  # the second run is warm
        outcome = run_within(patient, _SERVICE_MEGABYTES, f"-XX:MaxProcessMemory={_SERVICE_MEGABYTES}m", *arguments)
        outcome.expect().require(outcome.stdout.startswith(expected.stdout), f"other answers:\n{outcome.stdout}")


def tests() -> Iterator[Test]:
    runs: dict[str, Callable[[Context], None]] = {"Maven": _maven, "Javadoc": _javadoc, "Jar": _jar, "JShell": _jshell}
    runs["SpringBootInBudget"] = _spring_boot_in_a_budget
    runs |= {source.stem: Program(source, _PATIENCE).run for source in sorted(_FOLDER.glob("*.java"))}
    for name, run in runs.items():
        yield Test("ecosystem", name, run, on_request=True)
