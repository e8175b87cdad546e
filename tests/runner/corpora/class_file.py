"""Specimens of class files and their mutants, from the generator in tests/fuzz/classes."""

import shutil
from dataclasses import replace
from pathlib import Path

from ..model import ROOT, Context

_SOURCES = sorted(ROOT.glob("tests/fuzz/classes/*.java"))
_MUTANTS, _SEED = "6000", "1"


def _generated(context: Context) -> Path:
    """A folder with the generator's `classes`, its `mutants`, and HotSpot's `verdicts` on those."""

    def fill(folder: Path) -> None:
        classes, mutants = folder / "classes", folder / "mutants"
        context.hotspot("-g", "-parameters", "-proc:none", "-d", classes, *_SOURCES, tool="javac").expect()
        mutants.mkdir()
        context.hotspot("-cp", classes, "Mutants", "write", mutants, _MUTANTS, _SEED).expect()
        verdicts = context.hotspot("-Xlog:disable", "-cp", classes, "Mutants", "judge", mutants)
        verdicts.expect(stdout="^sound-0 accepted")
        (folder / "verdicts").write_text(verdicts.stdout)

    return context.cached("class-mutants", [_MUTANTS, _SEED, *(path.read_text() for path in _SOURCES)], fill)


def write(context: Context, folder: Path) -> None:
    shutil.copytree(_generated(context) / "mutants", folder, dirs_exist_ok=True)


def compare_verdicts(context: Context) -> None:
    """Each mutant is accepted as on HotSpot, or refused with the same class of error."""
    folder = _generated(context)
    ours = context.ours("-cp", folder / "classes", "Mutants", "judge", folder / "mutants")
    ours.expect_same(replace(ours, status=0, stdout=(folder / "verdicts").read_text()), with_stderr=False)
