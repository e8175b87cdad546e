"""The libFuzzer programs of tests/fuzz, which the build leaves in build-sanitize/fuzz.

As a test, each replays the inputs that its module in `corpora` writes. `main` fuzzes from them.
"""

import argparse
import importlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .corpora import class_file
from .model import ROOT, Context, Test
from .process import Failure, execute

_SOURCES = ROOT / "tests/fuzz"
_PROGRAMS = ROOT / "build-sanitize/fuzz"
_NAMES = sorted(source.stem for source in _SOURCES.glob("*.c"))
_VARIABLES = {"UBSAN_OPTIONS": "print_stacktrace=1"}


def _write_corpus(name: str, context: Context) -> Path:
    folder = context.folder / "generated"
    folder.mkdir()
    importlib.import_module(f".corpora.{name}", __package__).write(context, folder)
    if not any(folder.iterdir()):
        raise Failure(f"no inputs were written for {name}")
    return folder


def _command(name: str) -> list[str]:
    """The fuzzer with its dictionary, NAME.dict, if it has one."""
    program, dictionary = _PROGRAMS / name, _SOURCES / f"{name}.dict"
    if not program.exists():
        raise Failure(f"{program} is not built; `make MODE=sanitize` builds it")
    return [str(program), "-timeout=25", *([f"-dict={dictionary}"] if dictionary.exists() else [])]


def _replay(name: str, context: Context) -> None:
    command = [*_command(name), "-runs=0", "-seed=1", str(_write_corpus(name, context))]
    outcome = execute(command, context.folder, context.timeout, _VARIABLES)
    outcome.require(outcome.status == 0, outcome.ending)


def tests() -> Iterator[Test]:
    for name in _NAMES:
        yield Test("fuzz", f"fuzz-{name}", partial(_replay, name))
    yield Test("fuzz", "class-verdicts", class_file.compare_verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Runs a fuzzer. What it learns, and any input that fails, stay in build-sanitize/fuzz."
    )
    parser.add_argument("name", choices=_NAMES)
    parser.add_argument("seconds", type=int, help="0 runs until a failure or an interrupt")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for libFuzzer, such as -print_coverage=1")
    options = parser.parse_args()
    reference = Path(subprocess.check_output([ROOT / "tools/setup", "jdk"], text=True).strip())
    cache = Path(os.environ.get("BROMO_TEST_CACHE") or ROOT / "build/tests")
    corpus = _PROGRAMS / f"{options.name}.corpus"
    for folder in cache, corpus:
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bromo-fuzz-") as scratch:
        context = Context(ROOT / "build/jdk", reference, cache.resolve(), Path(scratch), (), 600, 1)
        try:
            command = _command(options.name)
            for generated in _write_corpus(options.name, context).iterdir():
                (corpus / generated.name).write_bytes(generated.read_bytes())
        except Failure as failure:
            parser.exit(1, f"{failure}\n")
    command += [f"-max_total_time={options.seconds}", f"-artifact_prefix={_PROGRAMS / options.name}-"]
    command += ["-print_final_stats=1", *options.options, str(corpus)]
    os.execve(command[0], command, {**_VARIABLES, **os.environ})
