"""The programs in tests/java. Each must give HotSpot's stdout and exit status, in every mode.

Files beside NAME.java that are named NAME.* are copied to the folder in which it runs.
Comments at the head of a program adjust that:

    // flags: FLAGS         VM flags for both sides; each such line is a run of its own
    // our-flags: FLAGS     VM flags that only Bromo is given
    // javac: FLAGS         flags for the compiler
    // compare: stderr      stderr must be HotSpot's too
    // maven: ARTIFACTS     libraries, each as GROUP:NAME:VERSION[:CLASSIFIER]; only for tests/ecosystem
    // skip: MODES (why)    modes in which the program does not run
"""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from .model import ROOT, Context, Test
from .modes import COLLECTORS, MODES
from .process import Failure, Outcome, execute

FOLDER = ROOT / "tests/java"
DOWNLOAD_TIMEOUT = 1200

# Concatenation is inline so that a program needs method handles only when it is about them or uses lambdas.
_JAVAC_FLAGS = ("-g", "-proc:none", "-Xlint:all", "-Werror", "-XDstringConcat=inline")
_DIRECTIVES = ("flags", "our-flags", "javac", "compare", "maven", "skip")


def fetch_jars(context: Context, name: str, artifacts: list[str]) -> Path:
    """A folder with these artifacts of Maven Central, and all that they need."""

    def fetch(folder: Path) -> None:
        execute([ROOT / "tools/fetch-jars", "jars", *artifacts], folder, DOWNLOAD_TIMEOUT).expect()

    return context.cached(f"{name}-jars", artifacts, fetch) / "jars"


class Program:
    def __init__(self, source: Path, patience: int = 1) -> None:
        self.source, self.patience = source, patience
        self.text = source.read_text()
        self.main_class = ".".join([*re.findall(r"^package (.*);", self.text, re.M), source.stem])
        self.companions = sorted(set(source.parent.glob(f"{source.stem}.*")) - {source})
        head = re.split(r"^(?!//)", self.text, maxsplit=1, flags=re.M)[0]
        self.directives: list[tuple[str, str]] = re.findall(r"^// ([a-z-]+):(.*)$", head, re.M)

    def lines(self, directive: str) -> list[list[str]]:
        """The words of each line with this directive, without a closing remark in brackets."""
        return [shlex.split(re.sub(r" \(.*", "", rest)) for name, rest in self.directives if name == directive]

    def words(self, directive: str) -> list[str]:
        return [word for line in self.lines(directive) for word in line]

    def libraries(self, context: Context) -> list[str]:
        """The class path that the program needs beside its own classes."""
        artifacts = self.words("maven")
        return [f"{fetch_jars(context, self.source.stem, artifacts)}/*"] if artifacts else []

    def classes(self, context: Context) -> Path:
        """The folder of the program's class files, compiled on HotSpot."""
        flags = [*_JAVAC_FLAGS, *self.words("javac")]
        if "-Xlint:none" in flags:
            flags.remove("-Xlint:all")
        for library in self.libraries(context):
            flags += ["-cp", library]
        support = [path.read_text() for path in sorted(FOLDER.glob("support/*.java")) if "support." in self.text]
        support += [
            path.read_text() for path in self.source.parent.glob("*.java") if f"({path.stem}.class" in self.text
        ]
        sources = f"{FOLDER}:{FOLDER.parent}"

        def compile_into(folder: Path) -> None:
            context.hotspot(*flags, "-sourcepath", sources, "-d", folder, self.source, tool="javac").expect()

        return context.cached(self.source.stem, [self.text, *support, *flags], compile_into)

    def class_path(self, context: Context) -> str:
        return ":".join([str(self.classes(context)), *self.libraries(context)])

    def run(self, context: Context) -> None:
        unknown = {name for name, _ in self.directives}.difference(_DIRECTIVES)
        unknown |= set(self.words("skip")).difference(MODES) | set(self.words("compare")).difference(["stderr"])
        if unknown:
            raise Failure(f"unknown in the head of {self.source.name}: {', '.join(sorted(unknown))}")
        class_path = self.class_path(context)
        for companion in self.companions:
            shutil.copy(companion, context.folder)
        for flags in self.lines("flags") or [[]]:
            arguments = [*flags, "-cp", class_path, self.main_class]
            expected = self._expected(context, arguments)
            for _ in range(context.runs):
                outcome = context.ours(*self.words("our-flags"), *arguments, patience=self.patience)
                outcome.expect_same(expected, with_stderr=bool(self.words("compare")))

    def _expected(self, context: Context, arguments: list[str]) -> Outcome:
        def record(folder: Path) -> None:
            scratch = shutil.copytree(context.folder, folder / "scratch")
            outcome = replace(context, folder=scratch).hotspot(*arguments)
            # Otherwise a program that dies early on both sides would pass.
            quiet = not outcome.status or self.words("compare")
            outcome.require(quiet, f"{outcome.ending} on HotSpot; a program that means to fail must compare stderr")
            outcome.require(outcome.stdout, "the program prints nothing on HotSpot")
            shutil.rmtree(scratch)
            (folder / "outcome.json").write_text(json.dumps(asdict(outcome)))

        inputs = [*arguments, *(companion.read_text() for companion in self.companions)]
        folder = context.cached(f"{self.source.stem}-expected", inputs, record)
        return Outcome(**json.loads((folder / "outcome.json").read_text()))


def tests() -> Iterator[Test]:
    for source in sorted(FOLDER.glob("*.java")):
        program = Program(source)
        skipped = program.words("skip")
        skipped += COLLECTORS if "verify-heap" in skipped else ()
        yield Test("java", source.stem, program.run, tuple(mode for mode in MODES if mode not in skipped))
