"""Batches of random Java programs, compared with HotSpot like any other."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import random_java
from .model import Context, Test
from .modes import MODES
from .programs import Program

BATCH_SIZE = 20


def _run(batch: int, context: Context) -> None:
    name = f"Batch{batch}"
    text = random_java.source(name, range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE))

    def write(folder: Path) -> None:
        (folder / f"{name}.java").write_text(text)

    Program(context.cached(f"{name}-source", [text], write) / f"{name}.java").run(context)


def tests(batches: int) -> Iterator[Test]:
    for batch in range(batches):
        yield Test("random", f"Batch{batch}", partial(_run, batch), tuple(MODES))
