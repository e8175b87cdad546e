"""Every flag and option in the VM's tables, with values at the edges of their types, from every source."""

import random
import re
from pathlib import Path

from ..model import ROOT, Context

_SIZES = ("0", "1", "-1", "64k", "0x10M", "1T", "9223372036854775807", "18446744073709551616", "16777216t", "1x", "")
_VALUES = {
    "INT": _SIZES,
    "SIZE": _SIZES,
    "DOUBLE": ("0.5", "1e400", "nan", "-0", "0x1p3", "101", ""),
    "STRING": ("", "a", "dump-%p-%t", "a b;c"),
}
_ENDINGS = ("", "a", "a.b...", "...", "a/b/A", "1g", "a=b", "a:b", "java.base=a", ":none", "deny", "disabled", "=")
_SEQUENCES = (
    ("-XX:OnError=a", "-XX:OnError=b", "-XX:+PrintFlagsFinal"),
    ("--patch-module=java.base=a", "--patch-module=java.base=b"),
    ("-Xbootclasspath/a:a", "-Xbootclasspath/a:b", "-Dsun.boot.library.path=a", "-Djdk.module.addmods.0=a"),
    ("-XX:FlightRecorderOptions:stackdepth=64,repository=a,memorysize=1m,preserve-repository,retransform=true",),
    ("-XX:+NoSuchFlag", "-Xnone", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-PrintWarnings", "-Xdebug"),
    ("-XX:+Inline", "-XX:UseSerialGCC"),
    ("\4", "-Xnone", "_none"),
    ("\3-XX:VMOptionsFile=options", "-XX:VMOptionsFile=options"),
    ("\1'-Da",),
    ("\3# a comment\n+PrintGC MaxHeapSize=1g\r\nOnError='a b' # another", "-XX:Flags=options"),
    ("-Djava.ext.dirs=a",),
    ("-Xlog:gc*=debug:a::filecount=2,filesize=1", "-Xlog:class+load:#2:none", "-Xlog:help"),
    ("-Xlog:gc:a/b",),
    ("-Xlog:gc::t,utc,u,tm,um,tn,un,hn,p,ti,l,tg",),
    ("-XX:ObjectAlignmentInBytes=24",),
    ("-Xlog:gc:a", "-Xlog:disable", "-Xlog:gc:a::filecount=1", "-Xlog:async"),
)


def _source(name: str) -> str:
    return (ROOT / "src" / name).read_text()


def log_requests(dice: random.Random) -> list[tuple[str, str, str, str]]:
    """A selection for each topic, with an output, decorators and the output's options."""
    decorators = re.findall(r'X\(\w+, "(\w+)", "\w+"\)', _source("base/log.c"))
    return [
        (
            dice.choice(("", "all=off,", "gc,")) + tags.replace(",", "+") + dice.choice(("", "*", "=trace", "*=off")),
            dice.choice(("", "stdout", "stderr", "#1", "file=a", "log-%p-%t", '"a:b"')),
            ",".join(dice.sample(decorators, dice.randrange(4))),
            dice.choice(("", "filecount=3,filesize=10", "filecount=0", "filesize=1k,foldmultilines=true")),
        )
        for tags in re.findall(r'X\(\w+, "([\w,]+)"\)', _source("base/log.h"))
    ]


def write(_context: Context, folder: Path) -> None:
    dice = random.Random(1)
    options = ["-Xlog:" + ":".join(request) for request in log_requests(dice)]
    for kind, name in re.findall(r"X\((BOOL|INT|SIZE|DOUBLE|STRING), (\w+),", _source("base/flags.h")):
        if kind == "BOOL":
            options.append(f"-XX:{dice.choice('+-')}{name}")
        else:
            options += [f"-XX:{name}={value}" for value in dice.sample(_VALUES[kind], 2)]
    arguments = _source("jdk/arguments.c")
    options += [f"{prefix}a" for prefix in re.findall(r'\{"(--[\w-]+=)"', arguments)]
    for pattern in re.findall(r'(?:APPLY|MEANS)\("([^"]+)"', arguments):
        options += [pattern[:-1] + ending for ending in _ENDINGS] if pattern.endswith("*") else [pattern]

    inputs: list[tuple[str, ...]] = [*_SEQUENCES, *((option,) for option in options)]
    for source in "\1\2\3" * 10:
        words = " ".join(dice.choice(("{}", "'{}'", '"{}"\n')).format(word) for word in dice.sample(options, 3))
        inputs.append((source + words, "-XX:VMOptionsFile=options" if source == "\3" else "-ea"))
    for number, strings in enumerate(inputs):
        (folder / str(number)).write_text("\0".join(strings))
