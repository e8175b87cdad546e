"""Prints docs/flags.md from the VM's own tables, which the C preprocessor expands."""

import json
import re
import subprocess
import textwrap
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"

PAGE = """\
# Flags

<!-- `make format` generates this page from the tables in src/base and src/jdk/arguments.c. -->

Bromo takes `java`'s usual options: `-D`, `-ea`, `-Xms`, `-Xmx`, `-Xmn`, `-Xss`, `-Xint`, `-Xcomp`, `-Xlog`,
`--enable-preview` and the module options. It reads `JAVA_TOOL_OPTIONS` before the command line, and `_JAVA_OPTIONS`
after it. `-XX:VMOptionsFile=FILE` stands for the options in a file, and `-XX:Flags=FILE` reads settings without their
`-XX:`, before all others. Give a tool its VM flags with `-J`, as in `javac -J-Xmx1g`.

## -XX flags

A boolean is `-XX:+Name` or `-XX:-Name`, and any other is `-XX:Name=value`. A size is in bytes, or ends in `k`, `m`, `g`
or `t`. `-XX:+PrintFlagsFinal` prints the values of a run.

| Flag | Type | Default | Effect |
| --- | --- | --- | --- |
{flags}

## Shorthands

| Option | Means |
| --- | --- |
{shorthands}

## Log tags

`-Xlog:TAGS` prints lines in HotSpot's shape, and `-Xlog:TAGS=debug` prints more. `-Xlog:help` lists the decorators.

{tags}

## Flags with no effect

These flags of HotSpot are checked for form and then ignored, so that existing command lines start.

{inert}

So are the rest of its tuning flags, which `-XX:+PrintFlagsFinal` and the management beans do not show.

<details><summary>Their names</summary>

{others}

</details>
"""


def expand(file: str, table: str, macro: str) -> list[list[str]]:
    """The rows of a table macro in a file. `macro` defines X to give a row as ROW and a JSON list."""
    definition = re.search(rf"^#define {table.partition('(')[0]}\(.*?[^\\]$", (SOURCES / file).read_text(), re.M | re.S)
    if not definition:
        raise SystemExit(f"src/{file} has no table {table}")
    program = f"{definition[0]}\n#define SKIP(...)\n#define {macro}\n{table}\n"
    expanded = subprocess.run(["cc", "-E", "-P", "-"], input=program, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(row) for row in expanded.stdout.split("ROW ")[1:]]


def default(value: str) -> str:
    if size := re.fullmatch(r"(?:(\d+) \* )?(K|M|G)\w+BYTE", value):
        return (size[1] or "1") + size[2].lower()
    return {"NULL": "none", "DEBUG_BUILD": "true in a debug build"}.get(value, value)


def listed(names: list[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in names) + ".", 120)


def page() -> str:
    flags = expand("base/flags.h", "FLAGS(X)", "X(kind, name, value, range, text) ROW [#name, #kind, #value, text]")
    inert = expand("base/flags.h", "INERT_FLAGS(X)", "X(kind, name, ...) ROW [#name]")
    tags = expand("base/log.h", "LOG_TOPICS(X)", "X(name, tags) ROW [tags]")
    shorthands = expand("jdk/arguments.c", "OPTIONS(SKIP, X)", "X(option, meaning) ROW [option, meaning]")
    return PAGE.format(
        flags="\n".join(
            f"| `{name}` | {kind.lower()} | {default(value)} | {text} |" for name, kind, value, text in flags
        ),
        shorthands="\n".join(f"| `{option}` | `{meaning}` |" for option, meaning in shorthands),
        tags=listed([row[0].replace(",", "+") for row in tags]),
        others=listed(sorted(re.findall(r"(\w+),(?=[\w\"])", (SOURCES / "base/other_flags.h").read_text()))),
        inert=listed(sorted(row[0] for row in inert)),
    )


if __name__ == "__main__":
    print(page(), end="")
