"""Agents and debuggers, from tests/agents. Each must see and do on Bromo what it does on HotSpot."""

import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .model import ROOT, Context, Test
from .programs import Program

_FOLDER = ROOT / "tests/agents"
_MANIFEST = """Premain-Class: Instrumenting
Agent-Class: Instrumenting
Can-Redefine-Classes: true
Can-Retransform-Classes: true
"""


def _instrumenting(attaches: bool, context: Context) -> None:
    classes = Program(_FOLDER / "Instrumenting.java").classes(context)
    jar = context.folder / "agent.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", _MANIFEST)
    flag = "-Djdk.attach.allowAttachSelf" if attaches else f"-javaagent:{jar}=options"
    arguments: list[str | Path] = [flag, "-cp", classes, "Instrumenting", jar]
    expected = context.hotspot(*arguments).expect(stdout="^done$")
    for _ in range(context.runs):
        context.ours(*arguments).expect_same(expected, with_stderr=False)


def tests() -> Iterator[Test]:
    yield Test("agents", "java-agent", partial(_instrumenting, False), ("default", "stress-deopt", "warm"))
    yield Test("agents", "self-attach", partial(_instrumenting, True))
