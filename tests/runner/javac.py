"""javac on Bromo compiles javac's own sources to the same bytes as on HotSpot."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from .model import Context, Test
from .process import Failure

_MODULES = ("java.compiler", "jdk.compiler")


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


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
    outcome = context.ours(*_arguments(prepared / "src", context.folder / "classes"), tool="javac", patience=5).expect()
    wanted, got = _contents(prepared / "classes"), _contents(context.folder / "classes")
    outcome.require(wanted, "javac wrote nothing on HotSpot")
    differing = sorted(str(path) for path in wanted | got if wanted.get(path) != got.get(path))
    outcome.require(not differing, f"{len(differing)} of {len(wanted)} class files differ: {' '.join(differing[:5])}")


def tests() -> Iterator[Test]:
    yield Test("tools", "javac", _run)
