"""The programs in tests/native, which are partly C. Each must give HotSpot's stdout and exit status, in every mode."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .model import NO_COUNTERS, ROOT, Context, Test
from .modes import MODES
from .process import execute
from .programs import Program

_FOLDER = ROOT / "tests/native"


def compile_c(context: Context, source: Path, *flags: str) -> Path:
    name, include = source.stem, context.reference / "include"

    def compile_into(folder: Path) -> None:
        command = [os.environ.get("CC", "cc"), "-O2", "-Wall", "-Werror", f"-I{include}", f"-I{include}/linux"]
        execute([*command, source, "-o", folder / name, "-pthread", *flags], folder, context.timeout).expect()

    return context.cached(f"native-{name}", [source.read_text(), *flags], compile_into) / name


def _with_library(name: str, context: Context) -> None:
    """Runs Name.java, whose argument is the library made from name.c."""
    classes = Program(_FOLDER / f"{name}.java").classes(context)
    library = compile_c(context, _FOLDER / f"{name.lower()}.c", "-shared", "-fPIC")
    arguments: list[str | Path] = ["--enable-native-access=ALL-UNNAMED", "-cp", classes, name, library]
    context.ours(*arguments).expect_same(context.hotspot(*arguments).expect(stdout="^done$"), with_stderr=False)


def _embedding(context: Context) -> None:
    host = compile_c(context, _FOLDER / "embedding.c", "-ldl")
    class_path = f"-Djava.class.path={Program(_FOLDER / 'Embedded.java').classes(context)}"
    expected, outcome = (
        execute([host, home / "lib/server/libjvm.so", class_path, *flags], context.folder, context.timeout)
        for home, flags in ((context.reference, (NO_COUNTERS,)), (context.jdk, context.flags))
    )
    outcome.expect_same(expected.expect(stdout="^done$"), with_stderr=False)


def tests() -> Iterator[Test]:
    for name in ("Jni", "Foreign"):
        yield Test("native", name, partial(_with_library, name), tuple(MODES))
    yield Test("native", "embedding", _embedding)
