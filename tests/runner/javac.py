"""javac on Bromo compiles javac's own sources to the same bytes as on HotSpot."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from .model import Context, Test
from .process import Failure, expect_same_files

_MODULES = ("java.compiler", "jdk.compiler")


def _arguments(sources: Path, output: Path) -> list[str | Path]:
    flags = ["-g", "-proc:none", "-nowarn", "-Xlint:none", "--module", ",".join(_MODULES)]
    return [*flags, "--module-source-path", sources, "-d", output]


def _run(context: Context) -> None:
    archive = context.reference / "lib/src.zip"
    if not archive.exists():
        raise Failure(f"{archive} is missing; for Debian's JDK run: sudo apt-get install openjdk-25-source")

    def prepare(folder: Path) -> None:
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder / "src", [n for n in zipped.namelist() if n.partition("/")[0] in _MODULES])
        context.hotspot(*_arguments(folder / "src", folder / "classes"), tool="javac").expect()

    prepared = context.cached("javac", map(str, _arguments(Path(), Path())), prepare)
    context.ours(*_arguments(prepared / "src", context.folder / "classes"), tool="javac", patience=5).expect()
    expect_same_files(prepared / "classes", context.folder / "classes")


def tests() -> Iterator[Test]:
    yield Test("tools", "javac", _run)
