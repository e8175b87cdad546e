"""What the tests of the command line share: the programs in tests/launch, and ways to run them."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

from .model import ROOT, Context
from .programs import Program

FIXTURES = ROOT / "tests/launch"
MEGABYTE = 1 << 20
NO_VM = "^Error: Could not create the Java Virtual Machine"


def fixture_classes(context: Context, name: str = "Probe") -> Path:
    return Program(FIXTURES / f"{name}.java").classes(context)


def probe(context: Context, *arguments: str) -> list[str]:
    """The command line that runs tests/launch/Probe.java with these arguments."""
    return ["-cp", str(fixture_classes(context)), "Probe", *arguments]


def require_same(
    context: Context, *arguments: str, status: int = 0, variables: Mapping[str, str] | None = None
) -> None:
    """Both VMs must end with this status and say the same on both streams."""
    expected = context.hotspot(*arguments, variables=variables).expect(status)
    context.ours(*arguments, variables=variables).expect_same(expected, with_stderr=True)


def write_jar(context: Context, name: str, manifest: str, *, with_classes: bool = True) -> Path:
    with zipfile.ZipFile(context.folder / name, "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{manifest}\n")
        for file in fixture_classes(context).glob("*.class") if with_classes else ():
            jar.write(file, file.name)
    return context.folder / name


def heap_megabytes(context: Context, *flags: str) -> tuple[int, int]:
    """The committed size at the start, and the limit."""
    outcome = context.ours(*flags, *probe(context, "heap")).expect(stdout=r"\A\d+ \d+$")
    total, limit = (int(word) // MEGABYTE for word in outcome.stdout.split())
    return total, limit
