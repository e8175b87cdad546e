"""Scripts in which runs fill the cache, its files are damaged or exchanged, and more runs use it."""

import random
import re
from pathlib import Path

from ..model import ROOT, Context

_TRAINS = 8
# A large file loses its index, and the bundle that is then added is tiny beside it.
_SMALL: tuple[str | int, ...] = ("LOAD", 126, 2, "SAVE", "READ", 0, 0, "DAMAGE", 0, 0, 5, 31, 0, 128, 0)
_SMALL += ("REPLACE", 0, 0, "SETTLE", 0, 1, 1, 0)


def _script(dice: random.Random, steps: list[str]) -> bytes:
    script = bytearray()

    def step(name: str, *operands: int) -> None:
        script.extend([steps.index(name), *operands])

    def run(choices: int, limit: int) -> None:
        step("RESTART", choices, limit)
        step("LOAD", dice.choice((0, 0, 10, 100)), dice.choice((3, 20, 40)))
        step("PUT", dice.randrange(32), dice.choice((0, 5, 200)))
        step("FIND", 0)

    def place() -> tuple[int, int]:
        return dice.randrange(256), dice.choice((0, 0, 1, 4))

    if dice.random() < 0.5:
        run(_TRAINS, 0)
    limit = dice.choice((0, 0, dice.randrange(80)))
    for slot in range(2):
        run(dice.choice((0, 0, 2, 4)), limit)
        step("SAVE")
        step("READ", dice.choice((0, 0, 1)), slot)
    operands = ((*place(), 1), (1, 0, *place()), (8, 0, *place()), (*place(), 0, 0, 2), (*place(), 1), (*place(), 0, 1))
    for kind in dice.sample(range(len(operands)), 2):
        step("DAMAGE", 1, 0, kind, *operands[kind])
    step("REPLACE", dice.choice((0, 0, 1)), 1)
    step("KILL", 0, limit)
    if dice.random() < 0.2:
        step("FILL_DISK", *place())
    step("LOAD", 0, 40)
    run(0, limit)
    step("SETTLE", 0, 0, 40, limit)
    return bytes(script)


def write(_context: Context, folder: Path) -> None:
    steps = re.findall(r"enum Step \{(.*?)\}", (ROOT / "tests/fuzz/cache.c").read_text(), re.S)[0]
    dice = random.Random(1)
    names = re.findall(r"\w+", steps)
    (folder / "small").write_bytes(bytes(names.index(item) if isinstance(item, str) else item for item in _SMALL))
    for number in range(200):
        (folder / str(number)).write_bytes(_script(dice, names))
