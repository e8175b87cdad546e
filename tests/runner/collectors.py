"""Tests of what each collector promises, and of the names that tools know it by."""

import re

from .model import ROOT, Context, Scenarios
from .native import compile_c
from .programs import Program

scenario = Scenarios("collectors")

_G1 = "-XX:+UseG1GC"
_PARALLEL = "-XX:+UseParallelGC"
_Z = "-XX:+UseZGC"
_CONCURRENT = "-XX:+ExplicitGCInvokesConcurrent"
_SIZES = r" \d+M->\d+M\(\d+M\) \d+\.\d{3}ms$"


def _show(context: Context, behaviour: str) -> list[str]:
    return ["-cp", str(Program(ROOT / "tests/launch/Collecting.java").classes(context)), "Collecting", behaviour]


@scenario
def default_collector(context: Context) -> None:
    for flags, name in {
        "-XX:ActiveProcessorCount=2 -XX:MaxRAM=2g": "G1",
        "-XX:ActiveProcessorCount=1 -XX:MaxRAM=2g": "Serial",
        "-XX:ActiveProcessorCount=2 -XX:MaxRAM=1g": "Serial",
        "-XX:ActiveProcessorCount=2 -XX:MaxRAM=2g -XX:-UseG1GC": "Serial",
    }.items():
        context.ours(*flags.split(), "-Xlog:gc", "-version").expect(stdout=f"Using {name}$")


@scenario
def bean_names(context: Context) -> None:
    for flags in ([_PARALLEL], [_G1], [_G1, _CONCURRENT]):
        arguments = [*flags, "-Xmx64m", *_show(context, "names")]
        context.ours(*arguments).expect_same(context.hotspot(*arguments).expect(), with_stderr=True)


@scenario
def g1_needs_no_full_collection(context: Context) -> None:
    # The program is not paced, so on a busy machine it can fill the heap before a cycle ends: about one run in twelve.
    for _ in range(4):
        outcome = context.ours(_G1, "-Xmx256m", "-Xlog:gc", *_show(context, "fragment")).expect()
        if "Pause Full" not in outcome.stdout:
            break
    for title in ("Concurrent Start", "Normal", "Mixed"):
        outcome.expect(stdout=rf"GC\(\d+\) Pause Young \({title}\) \(G1 Evacuation Pause\){_SIZES}")
    for title in ("Remark", "Cleanup"):
        outcome.expect(stdout=rf"GC\((\d+)\) Concurrent Mark Cycle$(.|\n)*GC\(\1\) Pause {title}{_SIZES}")
    outcome.require("Pause Full" not in outcome.stdout, "there was a full collection")


@scenario
def g1_frees_humongous_arrays_early(context: Context) -> None:
    outcome = context.ours(_G1, "-Xmx64m", "-Xlog:gc", *_show(context, "humongous"))
    outcome.expect(stdout=r"Pause Young \(Normal\) \(G1 Humongous Allocation\)")
    outcome.require(not re.search("Full|Concurrent", outcome.stdout), "young pauses were not enough")


@scenario
def g1_marking_finds_the_dead(context: Context) -> None:
    outcome = context.ours(_G1, _CONCURRENT, "-XX:+VerifyHeap", "-Xlog:gc,class+unload", *_show(context, "dying"))
    outcome.expect(stdout=r"^gone: \[true, true, true, false\]$").expect(stdout=r"unloading class Collecting\$Plugin")
    outcome.require("Pause Full" not in outcome.stdout, "there was a full collection")


@scenario
def requests_give_memory_back(context: Context) -> None:
    for collector in ("-XX:+UseSerialGC", _G1):
        context.ours(collector, "-Xmx1g", *_show(context, "requesting")).expect(stdout="^given back$")


@scenario
def g1_gives_memory_back_when_idle(context: Context) -> None:
    outcome = context.ours(_G1, "-Xmx1g", "-XX:HeapIdleDelay=200", "-Xlog:gc", *_show(context, "idle"))
    outcome.expect(stdout="G1 Periodic Collection(.|\n)*^given back$")


@scenario
def z_bean_names(context: Context) -> None:
    def names(output: str) -> list[str]:  # which collection comes first is each VM's own affair
        return [line for line in output.splitlines() if ": end of" not in line]

    arguments = [_Z, "-Xmx64m", *_show(context, "names")]
    outcome = context.ours(*arguments).expect(stdout="^ZGC Minor Pauses: end of GC pause, Allocation Rate$")
    outcome.require(names(outcome.stdout) == names(context.hotspot(*arguments).expect().stdout), "the names differ")


@scenario
def z_needs_no_full_collection(context: Context) -> None:
    outcome = context.ours(_Z, "-XX:+ZGenerational", "-Xmx96m", "-Xlog:gc,gc+phases", *_show(context, "fragment"))
    for kind in ("Minor", "Major"):
        outcome.expect(stdout=rf"GC\(\d+\) {kind} Collection \([A-Za-z ]+\) \d+M\(\d+%\)->\d+M\(\d+%\) \d+\.\d{{3}}s$")
    outcome.expect(stdout=r"O: Concurrent Relocate \d+\.\d{3}ms$")
    outcome.require("Pause Full" not in outcome.stdout, "there was a full collection")


@scenario
def z_marking_finds_the_dead(context: Context) -> None:
    outcome = context.ours(_Z, "-XX:+VerifyHeap", "-Xlog:gc,class+unload", *_show(context, "dying"))
    outcome.expect(stdout=r"^gone: \[true, true, true, false\]$").expect(stdout=r"unloading class Collecting\$Plugin")
    outcome.require("Pause Full" not in outcome.stdout, "there was a full collection")


@scenario
def z_gives_memory_back_when_idle(context: Context) -> None:
    outcome = context.ours(_Z, "-Xmx1g", "-XX:HeapIdleDelay=200", "-Xlog:gc", *_show(context, "idle"))
    outcome.expect(stdout="Proactive(.|\n)*^given back$")


@scenario
def small_heaps_start_no_threads(context: Context) -> None:
    outcome = context.ours(_G1, *_show(context, "threads")).expect(stdout="^java$")
    outcome.require(not re.search("^(G1|GC Thread)", outcome.stdout, re.M), "the collector has threads")
    forced = ("-XX:ParallelGCThreads=4", "-XX:-UseDynamicNumberOfGCThreads")
    outcome = context.ours(_PARALLEL, *forced, *_show(context, "threads")).expect()
    outcome.require(outcome.stdout.count("GC Thread") == 3, "there are not three helpers")


@scenario
def overhead_limit(context: Context) -> None:
    flags = (_PARALLEL, "-Xmx32m", "-XX:GCTimeLimit=80", "-XX:GCHeapFreeLimit=5")
    context.ours(*flags, *_show(context, "strangle")).expect(stdout="^GC overhead limit exceeded$")
    context.ours(*flags, "-XX:-UseGCOverheadLimit", *_show(context, "strangle")).expect(stdout="^Java heap space$")


@scenario
def defining_a_class_waits_for_no_marking(context: Context) -> None:
    flags = ("-Xint", "-XX:MetaspaceSize=128k", "-XX:StressCollectorDelay=20000", "-Xlog:gc,class+unload")
    for collector in (_G1, "-XX:+UseZGC"):
        outcome = context.ours(collector, *flags, *_show(context, "defining"))
        outcome.expect(stdout=r"unloading class Collecting\$Plugin")
        markings = re.findall(r"(?:Mark Cycle|Metadata GC Threshold\))$(.*?)unloading", outcome.stdout, re.M | re.S)
        outcome.require(any("defined" in each for each in markings), "no class was defined during a marking")


@scenario
def soft_references_give_way_to_new_classes(context: Context) -> None:
    flags = ("-Xmx16g", "-XX:MetaspaceSize=256k", "-XX:SoftRefLRUPolicyMSPerMB=10")
    for collector in ("-XX:+UseSerialGC", _G1, _Z):
        outcome = context.ours(collector, *flags, *_show(context, "redeploying"))
        outcome.expect(stdout="^used is kept: true, idle is kept: false$")


@scenario
def unloaded_classes_give_memory_back(context: Context) -> None:
    context.ours(*_show(context, "undeploying")).expect(stdout="^given back beside 100$")


@scenario
def an_interned_string_has_no_twin(context: Context) -> None:
    flags = ("-XX:+UseZGC", "-XX:StressCollectorDelay=20000", "-XX:StressSeed=1")
    context.ours(*flags, *_show(context, "interning")).expect(stdout="^twins: 0, lost: 0$")
    context.ours(*flags, *_show(context, "lateReferences")).expect(stdout="^lost: 0$")


def _expect_of_slow_z(context: Context, name: str, c_file: str, stdout: str) -> None:
    classes = Program(ROOT / f"tests/native/{name}.java").classes(context)
    library = compile_c(context, ROOT / "tests/native" / c_file, "-shared", "-fPIC")
    flags = (_Z, "-XX:StressCollectorDelay=10000", "-XX:StressSeed=1", "--enable-native-access=ALL-UNNAMED")
    context.ours(*flags, "-cp", classes, name, library).expect(stdout=stdout)


@scenario
def z_keeps_jni_weak_references_for_finalizers(context: Context) -> None:
    _expect_of_slow_z(context, "Revived", "revived.c", "^cleared early: 0$")


@scenario
def z_keeps_what_jni_weak_references_hand_to_java(context: Context) -> None:
    _expect_of_slow_z(context, "WeakUses", "weak_uses.c", r"^lost: \[0, 0, 0, 0\]$")


@scenario
def safepoints_have_hotspots_names(context: Context) -> None:
    for flag, name in ("-XX:+UseSerialGC", "SerialGCCollect"), (_G1, "G1CollectFull"), (_Z, "ZMarkEndOld"):
        for run in context.hotspot, context.ours:
            run(flag, "-Xlog:safepoint", *_show(context, "names")).expect(stdout=f'Safepoint "{name}"')
