"""Every operation of the attach protocol, and every command in the VM's table with each of its parameters."""

import random
import re
from pathlib import Path

from ..model import ROOT, Context
from .options import log_requests

_VALUES = ("", "=true", "=False", "=9", "=99999999999999999999", "=a", "='a b'", '="a')
_ARGUMENTS = (("", "", ""), ("-l", "true", "1"), ("a", "b", "c"), ("HeapDumpPath", "a", ""))


def _lines(dice: random.Random) -> list[str]:
    table = (ROOT / "src/diag/command_table.h").read_text()
    shared, *rows = table.split("    X(")
    lines = ["", "nothing", "VM.set_flag HeapDumpGzipLevel 3", "VM.set_flag HeapDumpOnOutOfMemoryError 1"]
    for row in rows:
        name = row.split('"')[1]
        lines += [name, f"{name} -h", f"help {name}", f"{name} a-%p 'b c'"]
        for parameter in re.findall(r'(?:SWITCH\(|\{)"([\w.-]+)"', row + (shared if "dump" in name else "")):
            lines += [f"{name} a {parameter}{value}" for value in dice.sample(_VALUES, 2)] + [f"{name} {parameter}"]
    for names in re.findall(r'\{"([\w,-]+)", KIND', (ROOT / "src/recorder/settings.c").read_text()):
        lines += [f"JFR.configure {names.split(',')[0]}{value}" for value in _VALUES]
    for what, output, decorators, options in log_requests(dice):
        lines.append(f"VM.log what={what} output={output} decorators={decorators} output_options={options} list")
    return lines


def write(_context: Context, folder: Path) -> None:
    lines = _lines(random.Random(1))
    operations = re.findall(r'IS\("(\w+)"\)', (ROOT / "src/diag/attach_request.c").read_text())
    requests = [("1", "jcmd", line, "", "") for line in lines]
    requests += [("1", operation, *arguments) for operation in (*operations, "getversion") for arguments in _ARGUMENTS]
    requests += [("2", "0", "", "", ""), ("1", "jcmd", "a" * 9000, "", "")]
    inputs = ["".join(f"{word}\0" for word in request) for request in requests] + lines[::7]
    for number, text in enumerate(inputs):
        (folder / str(number)).write_text(text)
