"""Tests that the optimiser's cost grows no faster than a method, and of the forms that it uses for that."""

import re

from .model import ROOT, Context, Scenarios
from .modes import MODES
from .process import Failure
from .programs import Program

scenario = Scenarios("growth")

_HUGE = "-XX:-DontCompileHugeMethods"
_COMPILATION = re.compile(r"int ([A-Z_]+)\.applyAsInt.* [1-9]\d* bytes of code, (\d+) KB used")
_RESULT = re.compile(r"^([A-Z_]+) -?\d+$", re.MULTILINE)


def _program(context: Context, name: str) -> list[str]:
    return ["-cp", str(Program(ROOT / f"tests/java/{name}.java").classes(context)), name]


def _kilobytes_by_shape(context: Context, percent: int) -> dict[str, int]:
    arguments = [*_program(context, "LargeMethods"), "200", str(percent)]
    only = "-XX:OptimizeOnly=[A-Z]*::applyAsInt"
    log = context.ours(*MODES["eager"], _HUGE, only, "-Xlog:jit*=debug", *arguments).expect().stdout
    expected = context.ours(*MODES["baseline"], *arguments).expect().stdout
    if [result[0] for result in _RESULT.finditer(log)] != expected.splitlines():
        raise Failure(f"the results differ from those of baseline code:\n{log}\n{expected}")
    largest = dict(sorted((shape, int(size)) for shape, size in _COMPILATION.findall(log)))
    if missing := set(_RESULT.findall(log)) - largest.keys():
        raise Failure(f"not optimised at {percent}%: {sorted(missing)}")
    return largest


@scenario
def memory_follows_size(context: Context) -> None:
    quarter, whole = _kilobytes_by_shape(context, 25), _kilobytes_by_shape(context, 100)
    if faster := [
        f"{shape}: {size} KB, then {whole[shape]}" for shape, size in quarter.items() if whole[shape] > 6 * size
    ]:
        raise Failure("four times the size took over six times the memory\n" + "\n".join(faster))


@scenario
def small_methods_as_large_ones(context: Context) -> None:
    stress = [*MODES["stress-deopt"], "-XX:+StressLargeMethods", "-XX:+VerifyIR", "-Xmn4m"]
    for name in ("RandomPrograms", "Deoptimization", "Escapes", "RegisterPressure", "OnStackReplacement"):
        arguments = _program(context, name)
        context.ours(*stress, *arguments).expect_same(context.hotspot(*arguments).expect(), with_stderr=False)
