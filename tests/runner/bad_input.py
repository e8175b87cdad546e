"""Bad input on the command line, and limits that flags set."""

import re
import shutil
from dataclasses import replace

from .model import ROOT, Context, Scenarios
from .probing import NO_VM, fixture_classes, probe, require_same, write_jar
from .process import require
from .programs import Program

scenario = Scenarios("bad-input")


@scenario
def missing_main_class(context: Context) -> None:
    require_same(context, "Absent", status=1)
    require_same(context, "java.lang.Object", status=1)
    shutil.copy(fixture_classes(context) / "Probe.class", context.folder / "Renamed.class")
    require_same(context, "Renamed", status=1)


@scenario
def broken_jar(context: Context) -> None:
    whole = write_jar(context, "app.jar", "Main-Class: Probe").read_bytes()
    (context.folder / "cut.jar").write_bytes(whole[: len(whole) // 2])
    write_jar(context, "headless.jar", "")
    write_jar(context, "hollow.jar", "Main-Class: Probe", with_classes=False)
    for name in ("absent.jar", "cut.jar", "headless.jar", "hollow.jar"):
        require_same(context, "-jar", name, status=1)
    require_same(context, "-cp", "cut.jar", "Probe", status=1)


@scenario
def broken_class_file(context: Context) -> None:
    whole, file = (fixture_classes(context) / "Probe.class").read_bytes(), context.folder / "Probe.class"
    cut = [whole[:length] for length in (0, 9, 100, len(whole) - 1)]
    for damaged in (*cut, whole + b"\0", b"\xca\xfe\xd0\x0d" + whole[4:], whole[:6] + b"\0\x63" + whole[8:]):
        file.write_bytes(damaged)
        require_same(context, "Probe", status=1)
    file.write_bytes(whole[:4] + b"\xff\xff" + whole[6:])
    require_same(context, "Probe", "echo", status=1)
    require_same(context, "--enable-preview", "Probe", "echo")


@scenario
def malformed_flags(context: Context) -> None:
    for flag, message in (
        ("-Xmxlots", "^Invalid maximum heap size: -Xmxlots$"),
        ("-Xmx99999999999999999999g", "^Invalid maximum heap size: -Xmx9+g$"),
        ("-Xms-1", "^Invalid initial heap size: -Xms-1$"),
        ("-Xss1q", "^Invalid thread stack size: -Xss1q$"),
        ("-Xnonsense", "^Unrecognized option: -Xnonsense$"),
        ("--nonsense", "^Unrecognized option: --nonsense$"),
        ("-XX:+Nonsense", "^Unrecognized VM option 'Nonsense'$"),
        ("-XX:MaxRAMPercentage=much", "^Improperly specified VM option 'MaxRAMPercentage=much'$"),
        ("-XX:MaxRAMPercentage=101", "MaxRAMPercentage"),
        ("-XX:+MaxHeapSize", "MaxHeapSize"),
        ("-XX:PrintCompilation", "PrintCompilation"),
    ):
        context.ours(flag, "-version").expect(1, stderr=message).expect(1, stderr=NO_VM)
    context.ours("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+Nonsense", "-version").expect()


@scenario
def impossible_sizes(context: Context) -> None:
    for flags, message in (
        (["-Xms64m", "-Xmx32m"], "Initial heap size set to a larger value than the maximum heap size"),
        (["-Xmx1k"], "Too small maximum heap"),
        (["-Xmx1000000g"], "reserve"),
        (["-Xss1k"], "stack size specified is too small"),
    ):
        outcome = context.ours(*flags, "-version").expect(1)
        outcome.require(message in outcome.stdout + outcome.stderr, f"no word of {message!r} in {outcome.stdout!r}")


@scenario
def jdk_of_another_version(context: Context) -> None:
    other = context.folder / "jdk"
    shutil.copytree(context.jdk, other, symlinks=True)
    release = (other / "release").read_text()
    (other / "release").unlink()
    (other / "release").write_text(re.sub(r"(?m)^JAVA_VERSION=.*$", 'JAVA_VERSION="21.0.4"', release))
    outcome = replace(context, jdk=other).ours("-version").expect(1)
    said = outcome.stdout + outcome.stderr
    outcome.require(re.search(r"\b21\b", said) and re.search(r"\b25\b", said), f"both versions are not named: {said!r}")


@scenario
def large_code_cache(context: Context) -> None:
    """The code cache shares the low 2 GB with the class space and the card table."""
    crowding = ("-XX:CompressedClassSpaceSize=1g", "-Xmx128g")
    for flags in (("-XX:ReservedCodeCacheSize=1g",), ("-XX:ReservedCodeCacheSize=2g", *crowding), crowding):
        context.ours(*flags, *probe(context, "churn")).expect(stdout="^kept 400$")


@scenario
def full_code_cache(context: Context) -> None:
    """The source launcher compiles far more code than fits."""
    source = str(ROOT / "tests/java/Hello.java")
    small = ("-XX:ReservedCodeCacheSize=512k", "-XX:CompileThresholdScaling=0.05")
    expected = context.hotspot(source).expect()
    context.ours(*small, source).expect_same(expected, with_stderr=True)
    require("swept" in context.ours(*small, "-Xlog:codecache", source).expect().stdout, "nothing was evicted")
    stopped = context.ours(*small, "-XX:-UseCodeCacheFlushing", source)
    stopped.expect_same(expected, with_stderr=False)
    require(stopped.stderr.count("CodeCache is full. Compiler has been disabled.") == 1, "no single warning")


@scenario
def class_space_limit(context: Context) -> None:
    classes = Program(ROOT / "tests/java/MetaspaceLimit.java").classes(context)
    outcome = context.ours("-XX:CompressedClassSpaceSize=1m", "-Xlog:class+unload", "-cp", classes, "MetaspaceLimit")
    outcome.expect(stdout="unloading class Wide (.|\\n)*^kept: Compressed class space(.|\\n)*^afterwards: Wide")
