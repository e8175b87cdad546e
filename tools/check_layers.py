"""Fails if a file includes a header of a higher layer, or one that does not name its layer."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first.
LAYERS = """base os store classfile model heap code runtime x64 baseline opt cache diag recorder observatory
    jvmti jdk""".split()  # noqa: SIM905
SOURCES = Path(__file__).resolve().parents[1] / "src"


def faults(file: Path) -> Iterator[str]:
    name = file.relative_to(SOURCES)
    if name.parts[0] not in LAYERS:
        yield f"src/{name}: is in no layer; the layers are listed in tools/{Path(__file__).name}"
        return
    allowed = LAYERS[: LAYERS.index(name.parts[0]) + 1]
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (match := re.match(r'\s*#\s*include\s*(["<])(.*?)[">]', line)):
            continue
        layer = match[2].partition("/")[0]
        if (match[1] == '"' or layer in LAYERS) and (layer not in allowed or ".." in match[2]):
            yield f"src/{name}:{number}: {match[2]} is not in {name.parts[0]} or a layer below it"


if __name__ == "__main__":
    sys.exit("\n".join(fault for file in sorted(SOURCES.rglob("*.[ch]")) for fault in faults(file)) or 0)
