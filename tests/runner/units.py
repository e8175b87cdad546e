"""The C unit tests of tests/unit: as built beside the JDK home, under ASan and UBSan, and some under TSan."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .model import ROOT, Context, Test
from .process import Failure, execute


def _run(build: Path | None, name: str, context: Context) -> None:
    program = (build or context.jdk.parent) / "unit" / name
    if not program.exists():
        raise Failure(f"{program} is not built; `make test` builds it")
    execute([program], context.folder, 3 * context.timeout, {"TSAN_OPTIONS": "halt_on_error=1"}).expect()


def tests() -> Iterator[Test]:
    for name in sorted(source.stem for source in ROOT.glob("tests/unit/*.c")):
        yield Test("unit", name, partial(_run, None, name))
        if name != "shared_heap":  # see CMakeLists.txt
            yield Test("sanitized", f"sanitized-{name}", partial(_run, ROOT / "build-sanitize", name))
        if name.startswith("shared_"):
            yield Test("races", f"races-{name}", partial(_run, ROOT / "build-races", name))
