"""Flags and their reports."""

import re

from .model import ROOT, Context, Scenarios
from .probing import MEGABYTE, heap_megabytes, probe, require_same
from .process import execute, require
from .programs import Program

scenario = Scenarios("flags")


@scenario
def heap_sizes(context: Context) -> None:
    for flag, megabytes in (("-Xmx256m", 256), ("-Xmx1G", 1024), ("-Xmx65536k", 64), ("-XX:MaxHeapSize=33554432", 32)):
        context.ours(flag, *probe(context, "heap")).expect(stdout=f" {megabytes * MEGABYTE}$")
    context.ours("-Xms96m", "-Xmx96m", *probe(context, "heap")).expect(stdout=f"^{96 * MEGABYTE} {96 * MEGABYTE}$")
    # Beyond the reach of 32-bit references.
    context.ours("-Xmx40g", *probe(context, "churn")).expect(stdout="^kept 400$")


@scenario
def heap_defaults(context: Context) -> None:
    for flags in ([], ["-XX:MaxRAMPercentage=50"], ["-XX:MaxRAMPercentage=12.5"]):
        wanted = int(context.hotspot(*flags, *probe(context, "heap")).expect().stdout.split()[1]) // MEGABYTE
        total, limit = heap_megabytes(context, *flags)
        # HotSpot's serial collector, its choice on a small machine, leaves a survivor space out of its figure.
        near = total <= limit and abs(limit - wanted) <= wanted * 0.05
        require(near, f"{flags} gives a heap of {total} to {limit} MB, where HotSpot's limit is {wanted} MB")


@scenario
def heap_of_a_given_machine(context: Context) -> None:
    for memory, megabytes in (("64m", 32), ("400m", 126), ("4g", 1024), ("200g", 51200)):
        context.ours(f"-XX:MaxRAM={memory}", *probe(context, "heap")).expect(stdout=f" {megabytes * MEGABYTE}$")
    total, _ = heap_megabytes(context, "-XX:MaxRAM=1g", "-XX:InitialRAMPercentage=12.5")
    require(total == 128, f"the heap starts at {total} MB")


@scenario
def heap_within_address_space(context: Context) -> None:
    command = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", str(context.jdk / "bin/java")]
    execute([*command, *probe(context, "churn")], context.folder, context.timeout).expect(stdout="^kept 400$")


@scenario
def width_of_references(context: Context) -> None:
    for flags, is_narrow in (
        (["-Xmx30g"], "true"),
        (["-Xmx31g"], "false"),
        (["-Xmx62g", "-XX:ObjectAlignmentInBytes=16"], "true"),
    ):
        outcome = context.ours(*flags, "-XX:+PrintFlagsFinal", *probe(context, "churn"))
        outcome.expect(stdout=f"bool UseCompressedOops += {is_narrow} (.|\n)*^kept 400$")
    context.ours("-XX:ObjectAlignmentInBytes=24", "-version").expect(1, stderr="must be power of 2")


@scenario
def idle_heap_shrinks(context: Context) -> None:
    context.ours("-Xmn80m", "-XX:HeapIdleDelay=300", *probe(context, "idle")).expect(stdout="^gave back true$")


@scenario
def exit_on_out_of_memory(context: Context) -> None:
    quiet = ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:-ExplainOutOfMemoryError")
    require_same(context, "-Xmx16m", *probe(context, "hoard"))
    require_same(context, *quiet, "-Xmx16m", "-XX:+ExitOnOutOfMemoryError", *probe(context, "hoard"), status=3)


@scenario
def blank_exceptions(context: Context) -> None:
    classes = Program(ROOT / "tests/java/BlankExceptions.java").classes(context)
    command = ("-Xbatch", "-cp", str(classes), "BlankExceptions", "count")
    context.ours(*command).expect(stdout="^blanks 0$")
    for _ in range(2):  # the second run has the profile of the first
        context.ours("-XX:+OmitStackTraceInFastThrow", *command).expect(stdout=r"^blanks \d{5}$")


@scenario
def flags_for_hotspot(context: Context) -> None:
    flags: tuple[str, ...] = (
        "-Xshare:off",
        "-XX:-OmitStackTraceInFastThrow",
        "-XX:ParallelGCThreads=2",
        "-Xlog:cds=off",
    )
    flags += ("-XX:MaxVectorSize=32", "-XX:-DontCompileHugeMethods", "-XX:PerMethodRecompilationCutoff=10000")
    require_same(context, *flags, *probe(context, "echo", "ran"))
    for flag in (
        "-XX:+UseSerialGCC",
        "-XX:MaxHeapSiz=1",
        "-XX:UseSerialGC",
        "-XX:+MaxVectorSize",
        "-XX:SurvivorRatio=-1",
        "-Xss100g",
    ):
        require_same(context, flag, "-version", status=1)
    context.ours("-Xlog:nonsense", "-version").expect(1, stdout="Invalid tag 'nonsense'", stderr="^Invalid -Xlog")
    context.ours("-Xlog:gc+gc", "-version").expect(1, stdout="duplicates of tag gc")
    context.ours("-Xlog:async:stall", "-Xlog:help", "-Xunheard-of").expect(stdout="^Available log levels")
    context.ours("-Xinternalversion").expect(stdout="for linux-amd64")
    require_same(context, "--patch-module=java.base=a", "--patch-module=java.base=b", "-version", status=1)


@scenario
def log_outputs(context: Context) -> None:
    log = context.folder / "gc.log"
    flags = ("-XX:+UseSerialGC", f"-Xlog:gc*,gc+heap=off:file={log}:tags", "-Xlog:gc:stderr:none", "-verbose:class")
    outcome = context.ours(*flags, *probe(context, "churn"))
    outcome.expect(stdout=r"\[class,load *\] Probe source: ", stderr=r"\AUsing Serial\nGC\(0\) Pause")
    tags = set(re.findall(r"^\[(\S+) *\] ", log.read_text(), re.M))
    expected = {"gc", "gc,init", "gc,start", "gc,metaspace", "gc,ergo", "gc,cpu", "gc,phases"}
    require(tags == expected, f"the file has lines of {tags}")


@scenario
def gc_log(context: Context) -> None:
    outcome = context.ours("-XX:+UseSerialGC", "-Xmx32m", "-Xlog:gc", *probe(context, "churn"))
    head = r"^\[\d+\.\d{3}s\]\[info *\]\[gc *\] "
    sizes = r" \d+M->\d+M\(\d+M\) \d+\.\d{3}ms$"
    outcome.expect(stdout=rf"{head}Using Serial$")
    outcome.expect(stdout=rf"{head}GC\(0\) Pause Young \(Allocation Failure\){sizes}")
    outcome.expect(stdout=rf"{head}GC\(\d+\) Pause Full \(System\.gc\(\)\){sizes}\nkept 400$")
    numbers = [int(number) for number in re.findall(r"GC\((\d+)\) Pause", outcome.stdout)]
    outcome.require(sorted(numbers) == list(range(len(numbers))), f"collections are numbered {numbers}")
    context.ours("-Xmx32m", "-verbose:gc", *probe(context, "churn")).expect(stdout="Pause Young|Minor Collection")
    context.ours("-Xmx32m", *probe(context, "churn")).expect(stdout=r"\Akept 400\n\Z", stderr=r"\A\Z")


@scenario
def collector_flags(context: Context) -> None:
    context.ours("-XX:+UseSerialGC", *probe(context, "echo", "ran")).expect(stdout=r"\A\[ran\]\n\Z", stderr=r"\A\Z")
    for flag in ("-XX:+UseShenandoahGC", "-XX:+UseEpsilonGC"):
        outcome = context.ours(flag, "-Xlog:gc", *probe(context, "churn")).expect(
            stdout="Using (Serial|G1)$(.|\n)*^kept"
        )
        warnings = re.findall("^.*warning.*$", outcome.stdout + outcome.stderr, re.M | re.I)
        outcome.require(len(warnings) == 1, f"{len(warnings)} warnings, not one")


@scenario
def print_compilation(context: Context) -> None:
    def compilations(*flags: str) -> int:
        outcome = context.ours("-Xbatch", "-XX:+PrintCompilation", *flags, *probe(context, "spin"))
        return len(re.findall(r"Probe(::|\.)step\b", outcome.expect(stdout="^spun 1930240$").stdout))

    counts = compilations("-Xint"), compilations("-XX:TieredStopAtLevel=1"), compilations()
    require(0 == counts[0] < counts[1] < counts[2], f"compilations by highest tier: {counts}")


@scenario
def a_method_with_a_long_loop_is_optimised_whole(context: Context) -> None:
    (context.folder / "Loop.java").write_text("""
        int loop(int x) { for (int i = 0; i < 100_000; i++) x = 31 * x + i; return x; }
        void main() { for (int call = 0; call < 20; call++) loop(call); }""")
    outcome = context.ours("-Xbatch", "-XX:+PrintCompilation", "Loop.java")
    outcome.expect(stdout=r"% +4 +Loop::loop @").expect(stdout=r"\d +4 +Loop::loop \(")


@scenario
def rare_paths_do_not_each_recompile_a_large_method(context: Context) -> None:
    pieces = "".join(f"try {{ check(x, {n}); }} catch (Error e) {{ x += {n}_000_000; }}\n" for n in range(1, 1500))
    too_long_to_inline = "x *= n;" * 500
    (context.folder / "Large.java").write_text(f"""
        void check(int x, int n) {{ if (x == n) {{ {too_long_to_inline} throw new Error(); }} }}
        int large(int x) {{ {pieces} return x; }}
        void main() {{
            long sum = 0;
            for (int i = 0; i < 30_000; i++) sum += large(i / 20 == 15 || i % 5000 == 0 ? i % 1499 : 0);
            IO.println(sum);
        }}""")
    outcome = context.ours("-Xbatch", "-XX:+PrintCompilation", "Large.java").expect(stdout=r"^\d+$")
    lines = re.findall(r"^.* 4 +Large::large .*", outcome.stdout, re.M)
    outcome.require(len(lines) == 1, f"not optimised once and for all: {lines}")


@scenario
def stack_size(context: Context) -> None:
    def depth(*flags: str) -> int:
        return int(context.ours(*flags, *probe(context, "depth")).expect(stdout=r"\A\d+$").stdout)

    for tier in ("-Xint", "-Xbatch"):
        small, large = depth(tier, "-Xss512k"), depth(tier, "-Xss8m")
        require(small > 1000 and large > 8 * small, f"{tier} gives depths of {small} and {large}")


@scenario
def library_limits(context: Context) -> None:
    require_same(context, "-XX:AutoBoxCacheMax=1000", "-XX:MaxDirectMemorySize=1m", *probe(context, "limits"))
    require_same(context, *probe(context, "limits"))
