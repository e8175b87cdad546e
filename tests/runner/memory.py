"""The budget of the process, and the report of who holds the memory. Control groups are made-up file trees."""

import re
import sys
from dataclasses import replace

from .model import ROOT, Context, Scenarios
from .process import Outcome, execute
from .programs import Program

scenario = Scenarios("memory")
large = Scenarios("large-memory", on_request=True)

_MEGABYTE = 1 << 20
_BUDGET = 256
_CACHE = r"^  static Hoarder.CACHE -> ArrayList.elementData -> \d+ x "
_MOST = r", \d+ MB \((9\d|100)%\)$"
_WITH_PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print("peak", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def _hoarder(context: Context, *words: str) -> list[str]:
    return ["-cp", str(Program(ROOT / "tests/tools/Hoarder.java").classes(context)), "Hoarder", *words]


def _numbers(outcome: Outcome, label: str) -> list[int]:
    return [int(number) for number in re.findall(rf"^{label} (-?\d+)$", outcome.stdout, re.M)]


def run_within(context: Context, megabytes: int, *arguments: str) -> Outcome:
    """Runs the VM, whose peak of resident memory must be no larger. A last line of stdout gives it."""
    java = [str(context.jdk / "bin/java"), *context.flags, *arguments]
    outcome = execute([sys.executable, "-c", _WITH_PEAK, *java], context.folder, context.timeout, None)
    peaks = _numbers(outcome, "peak")
    outcome.require(peaks and peaks[0] <= megabytes * 1024, f"{outcome.ending}, with a peak of {peaks} KB")
    return outcome


def _budgeted(context: Context, leak: str, megabytes: int = _BUDGET) -> Outcome:
    flags = [f"-XX:MaxProcessMemory={megabytes}m", "--enable-native-access=ALL-UNNAMED"]
    return run_within(context, megabytes, *flags, *_hoarder(context, leak))


@scenario
def budget_bounds_the_heap(context: Context) -> None:
    outcome = _budgeted(context, "heap").expect(1, stderr="OutOfMemoryError: Java heap space$")
    outcome.expect(1, stderr=_CACHE + r"byte\[\]" + _MOST)
    outcome.expect(1, stderr=r"^  Process +2\d\d MB +256 MB \(-XX:MaxProcessMemory\)$")


@scenario
def budget_holds_under_each_collector(context: Context) -> None:
    context = replace(context, flags=tuple(flag for flag in context.flags if not re.fullmatch(r"-XX:.Use\w+GC", flag)))
    for name in ("Serial", "Parallel", "G1", "Z"):
        flags = [f"-XX:+Use{name}GC", "-XX:MaxProcessMemory=64m"]
        outcome = run_within(context, 64, *flags, *_hoarder(context, "map"))
        outcome.expect(1, stderr="OutOfMemoryError: Java heap space$").expect(1, stderr="^  static Hoarder.SESSIONS")
        # Garbage that other threads keep making is no reason to refuse a buffer.
        context.ours(f"-XX:+Use{name}GC", "-XX:MaxProcessMemory=96m", *_hoarder(context, "busy")).expect()


@scenario
def budget_bounds_direct_buffers(context: Context) -> None:
    outcome = _budgeted(context, "direct").expect(1, stderr="Cannot reserve 1048576 bytes of direct buffer memory")
    outcome.expect(1, stderr=r"holders of direct buffers.*\n" + _CACHE + "DirectByteBuffer" + _MOST)


@scenario
def budget_bounds_segments(context: Context) -> None:
    outcome = _budgeted(context, "segments", 128).expect(1, stderr="Unable to allocate 8388608 bytes")
    outcome.expect(1, stderr=r"holders of direct buffers.*\n" + _CACHE + "NativeMemorySegmentImpl.*" + _MOST)


@scenario
def budget_holds_without_free_descriptors(context: Context) -> None:
    flags = ["-XX:MaxProcessMemory=128m", "--enable-native-access=ALL-UNNAMED"]
    java = [str(context.jdk / "bin/java"), *context.flags, *flags, *_hoarder(context, "descriptors")]
    outcome = execute(["sh", "-c", 'ulimit -n 100 && exec "$@"', "sh", *java], context.folder, context.timeout).expect()
    outcome.require(20 < _numbers(outcome, "heap")[0] < 128 - 40, f"wrong size:\n{outcome.stdout}")


@scenario
def budget_bounds_classes(context: Context) -> None:
    outcome = _budgeted(context, "classes").expect(1, stderr="OutOfMemoryError: Metaspace$")
    outcome.expect(1, stderr=r"of metaspace.*\n" + _CACHE + r"Class.classLoader -> \d+ x Hoarder\$PluginLoader" + _MOST)


@scenario
def budget_bounds_stacks(context: Context) -> None:
    outcome = _budgeted(context, "threads").expect(1, stderr="OutOfMemoryError: unable to create native thread")
    outcome.expect(1, stderr=r"^  \d+ x thread running Hoarder.lambda\$startDeepThread\$\d+ -> Hoarder.descend" + _MOST)
    # Every interpreted frame is a root.
    interpreted = ["-Xint", f"-XX:MaxProcessMemory={_BUDGET}m", *_hoarder(context, "threads")]
    run_within(context, _BUDGET, *interpreted).expect(1, stderr="unable to create native thread")
    _budgeted(context, "stack", 64).expect(stderr="OutOfMemoryError: unable to extend thread stack")


@scenario
def budget_moves_between_areas(context: Context) -> None:
    outcome = _budgeted(context, "turns", 96).expect()
    outcome.require(min(_numbers(outcome, "heap")) >= 40, f"the heap got too little:\n{outcome.stdout}")
    outcome = _budgeted(context, "native", 128).expect()
    outcome.require(35 <= _numbers(outcome, "lost")[0] <= 60, f"40 MB of native memory:\n{outcome.stdout}")
    context.ours("-XX:MaxProcessMemory=8m", "-version").expect(1, stdout="Too small MaxProcessMemory")


@scenario
def budget_keeps_room_for_dropped_pages(context: Context) -> None:
    program = _hoarder(context, "compile", str(ROOT / "tests/tools/Hoarder.java"))
    outcome = run_within(context, 128, "-XX:MaxProcessMemory=128m", "-XX:-WarmCache", *program).expect()
    outcome.require(_numbers(outcome, "status") == [0] * 6, f"a compilation failed:\n{outcome.stdout}")


@scenario
def walks_of_classes_leave_their_files_alone(context: Context) -> None:
    """A burst of mapped pages outruns the budget's measurements. Reading every warm method brings in over 12 MB."""
    classes = Program(ROOT / "tests/tools/ClassWalks.java").classes(context)
    flags = ["-XX:-WarmCache", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED"]
    outcome = context.ours(*flags, "-cp", str(classes), "ClassWalks", str(ROOT / "tests/tools/Hoarder.java")).expect()
    sizes = _numbers(outcome, "resident")
    outcome.require(len(sizes) == 4 and max(sizes) < 6 * 1024, f"too much was read:\n{outcome.stdout}")


def _group(context: Context, version: int, files: dict[str, int | str], swap: int = 0) -> str:
    mount = "cgroup2 cgroup2 rw" if version == 2 else "cgroup cgroup rw,memory"
    tree = {
        "proc/self/cgroup": "0::/" if version == 2 else "4:memory:/",
        "proc/self/mountinfo": f"30 22 0:26 / /group rw - {mount}",
        "proc/meminfo": f"SwapTotal: {swap * 1024} kB",
        **{f"group/memory.{name}": value for name, value in files.items()},
    }
    for name, value in tree.items():
        path = context.folder / f"v{version}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value * _MEGABYTE if isinstance(value, int) else value}\n")
    return f"-XX:ContainerRoot={context.folder}/v{version}"


@scenario
def control_group_is_the_default_budget(context: Context) -> None:
    version_1 = _group(context, 1, {"limit_in_bytes": 64, "memsw.limit_in_bytes": 96}, swap=1024)
    version_2 = _group(context, 2, {"max": 64, "swap.max": 32}, swap=1024)
    for root, leak in ((version_1, "heap"), (version_2, "direct")):
        # The pages of files are resident too, but a control group can take those back.
        outcome = run_within(context, 96 + 24, root, "-Xmx1g", *_hoarder(context, leak))
        outcome.expect(1, stderr=r"^  Process +(8|9|1\d)\d MB +96 MB \(control group\)$").expect(1, stderr=_CACHE)


@scenario
def control_group_is_followed(context: Context) -> None:
    root = _group(context, 2, {"max": 96})
    outcome = context.ours(root, "-Xmx1g", *_hoarder(context, "resize", "v2/group/memory.max", "192", "64")).expect()
    raised, lowered = _numbers(outcome, "heap")
    outcome.require(150 < raised < 192 and 30 < lowered < 64, f"wrong sizes:\n{outcome.stdout}")


@scenario
def control_group_gets_its_first_limit(context: Context) -> None:
    root = _group(context, 2, {"max": "max"})
    outcome = context.ours(root, "-Xmx256m", *_hoarder(context, "resize", "v2/group/memory.max", "64")).expect()
    outcome.require(30 < _numbers(outcome, "heap")[0] < 64, f"wrong size:\n{outcome.stdout}")


@scenario
def control_group_counts_what_the_kernel_does(context: Context) -> None:
    flags = ["-Xmx1g", "--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"]
    outcome = context.ours(_group(context, 2, {"max": 96}), *flags, *_hoarder(context, "reserve")).expect()
    outcome.require(not outcome.stderr, "untouched memory was refused, or crowded the heap out")
    for charged, least, most in ((0, 56, 96), (40, 10, 56)):
        root = _group(context, 2, {"max": 96, "stat": f"anon 1\nshmem {charged * _MEGABYTE}"})
        outcome = context.ours(root, *flags, *_hoarder(context, "shared")).expect()
        outcome.require(least < _numbers(outcome, "heap")[0] < most, f"{charged} MB are charged:\n{outcome.stdout}")


@scenario
def pressure_sheds_but_never_refuses(context: Context) -> None:
    root = _group(context, 2, {"max": 160, "current": 10, "stat": "inactive_file 0"})
    program = _hoarder(context, "pressed", "v2/group/memory.current", str(158 * _MEGABYTE))
    context.ours(root, "-Xmx1g", *program).expect(stdout="^shed true, refused false$")


@scenario
def report_names_holders_and_no_data(context: Context) -> None:
    outcome = context.ours("-Xmx32m", *_hoarder(context, "map"))
    outcome.expect(
        1, stderr=r"^  static Hoarder.SESSIONS -> HashMap.table -> \d+ x HashMap\$Node.value -> Hoarder\$Ses"
    )
    outcome.require("password" not in outcome.stderr and not outcome.stdout, "it printed data, or to standard output")
    local = r"^  local variable in Hoarder.hoardLocally -> "
    for words, status in ((["local"], 1), (["virtual"], 0)):
        outcome = context.ours("-Xmx32m", *_hoarder(context, *words))
        outcome.expect(status, stderr=local + r"LinkedList.*long\[\]").expect(
            status, stderr=local + r"TreeMap.root -> "
        )
    context.ours("-Xmx32m", "-XX:+ExitOnOutOfMemoryError", *_hoarder(context, "local")).expect(3, stderr=local)
    context.ours("-XX:MaxDirectMemorySize=8m", *_hoarder(context, "direct")).expect(1, stderr=_CACHE + "DirectByteBuf")
    context.ours("-XX:MaxMetaspaceSize=24m", *_hoarder(context, "classes")).expect(1, stderr=_CACHE + ".*PluginLoader")


@scenario
def report_is_rare_and_optional(context: Context) -> None:
    outcome = context.ours("-Xlog:budget", *_hoarder(context, "catch")).expect()
    outcome.require(
        outcome.stdout.count("Found the holders") <= 2 and not outcome.stderr, "caught errors were explained"
    )
    for arguments in (["-XX:-ExplainOutOfMemoryError", *_hoarder(context, "heap")], _hoarder(context, "made-up")):
        outcome = context.ours("-Xmx16m", *arguments).expect(1, stderr="OutOfMemoryError")
        outcome.require("holders" not in outcome.stderr, "there is a report")


@scenario
def commands_run_on_errors(context: Context) -> None:
    commands = ["-XX:OnOutOfMemoryError=echo one;  echo %%p", "-XX:OnOutOfMemoryError=echo three"]
    arguments = [*commands, *_hoarder(context, "catch")]
    context.ours(*arguments).expect_same(context.hotspot(*arguments), with_stderr=True)
    crash = ["-Xmx16m", "-XX:+CrashOnOutOfMemoryError", "-XX:OnError=test %p = $PPID && echo called; kill -KILL %p"]
    context.ours(*crash, *_hoarder(context, "heap")).expect(-9, stdout="^called$", stderr="A fatal error")


@large
def root_slots_run_out(context: Context) -> None:
    outcome = context.ours("-Xmx3g", *_hoarder(context, "interned"), patience=4)
    outcome.expect(1, stderr=r"^Exception in thread .*OutOfMemoryError: Root slots").expect(1, stderr=_CACHE + "String")
