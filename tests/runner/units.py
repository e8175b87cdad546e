"""The C unit tests of tests/unit, which the build leaves in unit/ beside the JDK home."""

from collections.abc import Iterator
from functools import partial

from .model import ROOT, Context, Test
from .process import Failure, execute


def _run(name: str, context: Context) -> None:
    program = context.jdk.parent / "unit" / name
    if not program.exists():
        raise Failure(f"{program} is not built; `make test` builds it")
    execute([program], context.folder, context.timeout).expect()


def tests() -> Iterator[Test]:
    for source in sorted(ROOT.glob("tests/unit/*.c")):
        yield Test("unit", source.stem, partial(_run, source.stem))
