"""Tests of the command line: ways to launch, flags and their reports, and bad input."""

import re
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from .model import ROOT, Context, Scenarios
from .process import execute, require
from .programs import Program

scenario = Scenarios("launch")

_FIXTURES = ROOT / "tests/launch"
_MEGABYTE = 1 << 20
_NO_VM = "^Error: Could not create the Java Virtual Machine"


def _classes(context: Context, name: str = "Probe") -> Path:
    return Program(_FIXTURES / f"{name}.java").classes(context)


def _probe(context: Context, *arguments: str) -> list[str]:
    """The command line that runs tests/launch/Probe.java with these arguments."""
    return ["-cp", str(_classes(context)), "Probe", *arguments]


def _same(context: Context, *arguments: str, status: int = 0, variables: Mapping[str, str] | None = None) -> None:
    """Both VMs must end with this status and say the same on both streams."""
    expected = context.hotspot(*arguments, variables=variables).expect(status)
    context.ours(*arguments, variables=variables).expect_same(expected, with_stderr=True)


def _write_jar(context: Context, name: str, manifest: str, *, with_classes: bool = True) -> Path:
    with zipfile.ZipFile(context.folder / name, "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{manifest}\n")
        for file in _classes(context).glob("*.class") if with_classes else ():
            jar.write(file, file.name)
    return context.folder / name


def _heap_megabytes(context: Context, *flags: str) -> tuple[int, int]:
    """The committed size at the start, and the limit."""
    outcome = context.ours(*flags, *_probe(context, "heap")).expect(stdout=r"\A\d+ \d+$")
    total, limit = (int(word) // _MEGABYTE for word in outcome.stdout.split())
    return total, limit


# Ways to launch


@scenario
def version(context: Context) -> None:
    context.ours("-version").expect(stderr=r'version "25(.|\n)*Bromo')
    context.ours("--version").expect(stdout="Bromo")
    context.ours("--version", tool="javac").expect(stdout="^javac 25")


@scenario
def own_home(context: Context) -> None:
    context.ours(*_probe(context, "property", "java.home")).expect(stdout=f"^{re.escape(str(context.jdk))}$")
    mapped = context.ours(*_probe(context, "mappings")).expect().stdout
    files = set(re.findall(r"/.*(?:libjvm\.so|\.jsa)$", mapped, re.M))
    require(files == {f"{context.jdk}/lib/server/libjvm.so"}, f"the VM maps {files}")


@scenario
def arguments_and_properties(context: Context) -> None:
    _same(context, *_probe(context, "echo", "", "two words", "naïve ☃ 😀", "-Xmx1"))
    names = ["a", "empty", "bare", "b", "java.vm.specification.version", "java.class.version", "sun.java.command"]
    _same(context, "-Da=1", "-Da=x=é", "-Dempty=", "-Dbare", *_probe(context, "property", *names))


@scenario
def options_from_the_environment(context: Context) -> None:
    variables = {"JAVA_TOOL_OPTIONS": "-Da=tool -Db=tool '-Dd=two words'", "_JAVA_OPTIONS": "-Dc=last"}
    _same(context, "-Db=line", "-Dc=line", *_probe(context, "property", "a", "b", "c", "d"), variables=variables)


@scenario
def assertions(context: Context) -> None:
    for flags in ([], ["-ea"], ["-ea", "-da:Probe"], ["-ea:..."], ["-ea:other..."], ["-esa"]):
        _same(context, *flags, *_probe(context, "assertions"))


@scenario
def jars(context: Context) -> None:
    _write_jar(context, "app.jar", "Main-Class: Probe")
    _write_jar(context, "thin.jar", "Main-Class: Probe\nClass-Path: app.jar", with_classes=False)
    _same(context, "-jar", "app.jar", "echo", "from a jar")
    _same(context, "-jar", "thin.jar", "loader")
    _same(context, "-Xbootclasspath/a:app.jar", "Probe", "loader")
    _same(context, f"-Xbootclasspath/a:{_classes(context)}", "Probe", "loader")


@scenario
def module_path(context: Context) -> None:
    context.hotspot("-d", "modules/greeter", *_FIXTURES.glob("greeter/**/*.java"), tool="javac").expect()
    _same(context, "-p", "modules", "-m", "greeter/greeter.Main")
    _same(context, "-p", "modules", "--add-opens", "java.base/java.lang=greeter", "-m", "greeter/greeter.Main")
    _same(context, "-p", "modules", "-m", "absent/greeter.Main", status=1)


def _marked_classes(context: Context, mark: str, *names: str, flags: tuple[str, ...] = ()) -> Path:
    """Compiles a folder of classes whose field MARK tells which copy they are."""
    sources = context.folder / f"{mark}-sources"
    sources.mkdir()
    for package, _, name in (each.rpartition(".") for each in names):
        text = f'package {package}; public class {name} {{ public static String MARK = "{mark}"; }}'
        (sources / f"{name}.java").write_text(text)
    context.hotspot(*flags, "-d", mark, *sources.iterdir(), tool="javac").expect()
    return context.folder / mark


def _pack(jar: Path, manifest: str, folders: Mapping[str, Path], method: int = zipfile.ZIP_DEFLATED) -> None:
    with zipfile.ZipFile(jar, "w", method) as archive:
        archive.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{manifest}\n")
        for prefix, folder in folders.items():
            for file in folder.rglob("*.class"):
                archive.write(file, f"{prefix}{file.relative_to(folder)}")


@scenario
def class_path_order(context: Context) -> None:
    """Later classes of a package bypass the loader's own code, and must come from the same places."""
    _marked_classes(context, "loose", "p.A", "p.B")
    first = _marked_classes(context, "first", "p.B", "p.C", "p.D", "p.E", "p.F", "q.A", "q.B")
    second = _marked_classes(context, "second", "p.A", "p.D", "p.G", "p.H", "p.I", "q.C")
    versions = {"": first, "META-INF/versions/11/": _marked_classes(context, "versioned", "p.E", "p.H")}
    _pack(
        context.folder / "first.jar", "Multi-Release: true\nClass-Path: second.jar\n\nName: q/\nSealed: true", versions
    )
    _pack(context.folder / "second.jar", "", {"": second}, zipfile.ZIP_STORED)
    names = [f"p.{letter}" for letter in "GCABDEFHIJ"] + ["q.A", "q.B", "q.C"]
    for path in ("loose:first.jar", "first.jar:loose", "second.jar:loose:first.jar"):
        arguments = ["-cp", f"{_classes(context, 'Origins')}:{path}", "Origins", *names]
        expected = context.hotspot(*arguments).expect(stdout="^p.H ")
        context.ours("-XX:+WarmCache", *arguments).expect_same(expected, with_stderr=True)


@scenario
def long_class_path(context: Context) -> None:
    """After enough searches an index passes over jars. It must not pass over a folder, a version or a split package."""
    fillers = [f"filler.F{number}" for number in range(200)]
    _pack(
        context.folder / "last.jar",
        "",
        {"": _marked_classes(context, "last", *fillers, *(f"{p}.{c}" for p in "pqr" for c in "ABC"))},
    )
    _marked_classes(context, "loose", "p.C")
    _pack(context.folder / "split.jar", "", {"": _marked_classes(context, "split", "q.C")})
    versions = {"META-INF/versions/11/": _marked_classes(context, "versioned", "r.C")}
    _pack(context.folder / "versions.jar", "Multi-Release: true", versions)
    path = [str(_classes(context, "Origins"))]
    for place, element in enumerate(("loose", "split.jar", "versions.jar", "last.jar")):
        for number in range(10):
            _pack(context.folder / f"{place}-{number}.jar", "", {})
        path += [*(f"{place}-{number}.jar" for number in range(10)), element]
    _same(context, "-cp", ":".join(path), "Origins", *fillers, *(f"{p}.{c}" for p in "pqr" for c in "ABCD"))


@scenario
def patched_module(context: Context) -> None:
    flags = ("--patch-module", "java.sql=patch-sources")
    patch = _marked_classes(context, "patch", "java.sql.First", "java.sql.Second", flags=flags)
    flags = ("--patch-module", "java.base=base-sources")
    _pack(context.folder / "base.jar", "", {"": _marked_classes(context, "base", "java.util.Third", flags=flags)})
    patches = (f"--patch-module=java.sql={patch}", "--patch-module=java.base=base.jar")
    names = ("java.sql.First", "java.sql.Second", "java.util.Third")
    _same(context, *patches, "-cp", str(_classes(context, "Origins")), "Origins", *names)


@scenario
def archived_boot_layer(context: Context) -> None:
    """A graph made under one set of options must not leak into a run with another."""
    opening = ("--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-reads=java.sql=ALL-UNNAMED")
    incubating = ("--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED")
    for options in (opening, (), opening, ("--add-exports=absent/p=java.sql",), incubating, incubating):
        arguments = [*options, "-cp", str(_classes(context, "Origins")), "Origins"]
        expected = context.hotspot("-Xshare:off", *arguments).expect()
        context.ours("-XX:+WarmCache", *arguments).expect_same(expected, with_stderr=True)
    context.ours("-XX:+WarmCache", "-Xlog:cache", *arguments).expect(stdout=r"module graphs +1 reused")


@scenario
def source_launcher(context: Context) -> None:
    _same(context, str(_FIXTURES / "Probe.java"), "echo", "from source")
    _same(context, str(_FIXTURES / "Compact.java"))
    (context.folder / "Broken.java").write_text("class Broken { int x = true; }\n")
    _same(context, "Broken.java", status=1)


@scenario
def instance_main(context: Context) -> None:
    _same(context, "-cp", str(_classes(context, "Compact")), "Compact")


@scenario
def example(context: Context) -> None:
    context.ours(ROOT / "examples/Primes.java", "100000").expect(stdout="^round 5: 9,592 primes below 100,000")


@scenario
def other_tools(context: Context) -> None:
    jar = _write_jar(context, "app.jar", "")
    for tool, *arguments in (("javap", "-c", "-p", "-cp", str(jar), "Probe"), ("jar", "--list", "--file", str(jar))):
        expected = context.hotspot(*arguments, tool=tool).expect()
        context.ours(*arguments, tool=tool).expect_same(expected, with_stderr=True)


# Files and paths as people save them


@scenario
def files_of_options(context: Context) -> None:
    show = _probe(context, "property", "a", "b")
    for text, status in (
        ("-Da=1\r\n-Db='two é 😀'\r\n", 0),
        ("-Da=1\0 -Db=2", 0),
        ("\ufeff-Da=1\n", 1),
        ('-Da="1\n', 1),
    ):
        (context.folder / "my options").write_text(text, newline="")
        _same(context, "-XX:VMOptionsFile=my options", *show, status=status)
    (context.folder / "arguments").write_text('# a note\r\n-Da="x y"\r\n-Db=é\r\n', newline="")
    _same(context, "@arguments", *show, variables={"JDK_JAVA_OPTIONS": "-Da=0\r\n"})
    _same(context, "@arguments", *show, variables={"LC_ALL": "C"})


@scenario
def file_of_flags(context: Context) -> None:
    text = '# a note\r\n+HeapDumpOnOutOfMemoryError # another\r\nMaxHeapSize=64m HeapDumpPath="a b#é"\r\n'
    (context.folder / "flags").write_text(text, newline="")
    names = ("HeapDumpOnOutOfMemoryError", "HeapDumpPath", "MaxHeapSize")
    _same(context, "-Xmx32m", "-XX:Flags=flags", *_probe(context, "flag", *names))
    _same(context, "-XX:Flags=flags", *_probe(context, "options", "Heap"))
    (context.folder / "flags").write_text("\ufeffMaxHeapSize=64m\n")
    for name in ("flags", "absent"):
        _same(context, f"-XX:Flags={name}", "-version", status=1)


@scenario
def odd_paths(context: Context) -> None:
    """The home, the cache, the working folder and the program all lie in such a folder. The second run is warm."""
    for name, locale in (("a b'c%20d%s é日本", "C.UTF-8"), ('a "b" #c;%p', "C")):
        odd = replace(context, folder=context.folder / name, jdk=context.folder / name / "jdk")
        shutil.copytree(context.jdk, odd.jdk, symlinks=True)
        classes = _marked_classes(odd, "marked", "p.A", "p.B", "q.A")
        _pack(odd.folder / "app.jar", "Implementation-Title: é\r", {"": classes})
        (classes / "q/A.class").unlink()
        path = f"{_classes(context, 'Origins')}:marked:{odd.folder / 'app.jar'}"
        arguments, variables = ["-cp", path, "Origins", "p.A", "p.B", "q.A"], {"LC_ALL": locale}
        expected = odd.hotspot(*arguments, variables=variables).expect(stdout="^q.A marked")
        for _ in range(2):
            odd.ours("-XX:+WarmCache", *arguments, variables=variables).expect_same(expected, with_stderr=True)
        require(any((odd.folder / ".cache/bromo").iterdir()), "nothing was cached")
        warning = r"\A\Z" if name.isascii() else "cannot read the path of its home"
        odd.ours("--version", variables={"LC_ALL": "C"}).expect(stderr=warning)


@scenario
def paths_of_outputs(context: Context) -> None:
    """Java's modified UTF-8 and the system's differ in characters beyond 16 bits."""
    folder = context.folder / "é 😀"
    folder.mkdir()
    recording = (f"-XX:StartFlightRecording:filename={folder}/a.jfr", f"-XX:FlightRecorderOptions:repository={folder}")
    context.ours(*recording, f"-Xlog:gc:{folder}/a.log", *_probe(context, "dump", f"{folder}/a.hprof")).expect()
    written = {file.name for file in folder.iterdir() if file.stat().st_size}
    require(written == {"a.jfr", "a.log", "a.hprof"}, f"the folder has {written}")
    context.ours('-Xlog:gc:a"b.log', "-version").expect(1, stdout="Missing terminating quote")


# Flags and their reports


@scenario
def heap_sizes(context: Context) -> None:
    for flag, megabytes in (("-Xmx256m", 256), ("-Xmx1G", 1024), ("-Xmx65536k", 64), ("-XX:MaxHeapSize=33554432", 32)):
        context.ours(flag, *_probe(context, "heap")).expect(stdout=f" {megabytes * _MEGABYTE}$")
    context.ours("-Xms96m", "-Xmx96m", *_probe(context, "heap")).expect(stdout=f"^{96 * _MEGABYTE} {96 * _MEGABYTE}$")
    # Beyond the reach of 32-bit references.
    context.ours("-Xmx40g", *_probe(context, "churn")).expect(stdout="^kept 400$")


@scenario
def heap_defaults(context: Context) -> None:
    for flags in ([], ["-XX:MaxRAMPercentage=50"], ["-XX:MaxRAMPercentage=12.5"]):
        wanted = int(context.hotspot(*flags, *_probe(context, "heap")).expect().stdout.split()[1]) // _MEGABYTE
        total, limit = _heap_megabytes(context, *flags)
        # HotSpot's serial collector, its choice on a small machine, leaves a survivor space out of its figure.
        near = total <= limit and abs(limit - wanted) <= wanted * 0.05
        require(near, f"{flags} gives a heap of {total} to {limit} MB, where HotSpot's limit is {wanted} MB")


@scenario
def heap_of_a_given_machine(context: Context) -> None:
    for memory, megabytes in (("64m", 32), ("400m", 126), ("4g", 1024), ("200g", 51200)):
        context.ours(f"-XX:MaxRAM={memory}", *_probe(context, "heap")).expect(stdout=f" {megabytes * _MEGABYTE}$")
    total, _ = _heap_megabytes(context, "-XX:MaxRAM=1g", "-XX:InitialRAMPercentage=12.5")
    require(total == 128, f"the heap starts at {total} MB")


@scenario
def heap_within_address_space(context: Context) -> None:
    command = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", str(context.jdk / "bin/java")]
    execute([*command, *_probe(context, "churn")], context.folder, context.timeout).expect(stdout="^kept 400$")


@scenario
def width_of_references(context: Context) -> None:
    for flags, is_narrow in (
        (["-Xmx30g"], "true"),
        (["-Xmx31g"], "false"),
        (["-Xmx62g", "-XX:ObjectAlignmentInBytes=16"], "true"),
    ):
        outcome = context.ours(*flags, "-XX:+PrintFlagsFinal", *_probe(context, "churn"))
        outcome.expect(stdout=f"bool UseCompressedOops += {is_narrow} (.|\n)*^kept 400$")
    context.ours("-XX:ObjectAlignmentInBytes=24", "-version").expect(1, stderr="must be power of 2")


@scenario
def idle_heap_shrinks(context: Context) -> None:
    context.ours("-Xmn80m", "-XX:HeapIdleDelay=300", *_probe(context, "idle")).expect(stdout="^gave back true$")


@scenario
def exit_on_out_of_memory(context: Context) -> None:
    quiet = ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:-ExplainOutOfMemoryError")
    _same(context, "-Xmx16m", *_probe(context, "hoard"))
    _same(context, *quiet, "-Xmx16m", "-XX:+ExitOnOutOfMemoryError", *_probe(context, "hoard"), status=3)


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
    _same(context, *flags, *_probe(context, "echo", "ran"))
    for flag in (
        "-XX:+UseSerialGCC",
        "-XX:MaxHeapSiz=1",
        "-XX:UseSerialGC",
        "-XX:+MaxVectorSize",
        "-XX:SurvivorRatio=-1",
        "-Xss100g",
    ):
        _same(context, flag, "-version", status=1)
    context.ours("-Xlog:nonsense", "-version").expect(1, stdout="Invalid tag 'nonsense'", stderr="^Invalid -Xlog")
    context.ours("-Xlog:gc+gc", "-version").expect(1, stdout="duplicates of tag gc")
    context.ours("-Xlog:async:stall", "-Xlog:help", "-Xunheard-of").expect(stdout="^Available log levels")
    context.ours("-Xinternalversion").expect(stdout="for linux-amd64")
    _same(context, "--patch-module=java.base=a", "--patch-module=java.base=b", "-version", status=1)


@scenario
def log_outputs(context: Context) -> None:
    log = context.folder / "gc.log"
    flags = ("-XX:+UseSerialGC", f"-Xlog:gc*,gc+heap=off:file={log}:tags", "-Xlog:gc:stderr:none", "-verbose:class")
    outcome = context.ours(*flags, *_probe(context, "churn"))
    outcome.expect(stdout=r"\[class,load *\] Probe source: ", stderr=r"\AUsing Serial\nGC\(0\) Pause")
    tags = set(re.findall(r"^\[(\S+) *\] ", log.read_text(), re.M))
    expected = {"gc", "gc,init", "gc,start", "gc,metaspace", "gc,ergo", "gc,cpu", "gc,phases"}
    require(tags == expected, f"the file has lines of {tags}")


@scenario
def gc_log(context: Context) -> None:
    outcome = context.ours("-XX:+UseSerialGC", "-Xmx32m", "-Xlog:gc", *_probe(context, "churn"))
    head = r"^\[\d+\.\d{3}s\]\[info *\]\[gc *\] "
    sizes = r" \d+M->\d+M\(\d+M\) \d+\.\d{3}ms$"
    outcome.expect(stdout=rf"{head}Using Serial$")
    outcome.expect(stdout=rf"{head}GC\(0\) Pause Young \(Allocation Failure\){sizes}")
    outcome.expect(stdout=rf"{head}GC\(\d+\) Pause Full \(System\.gc\(\)\){sizes}\nkept 400$")
    numbers = [int(number) for number in re.findall(r"GC\((\d+)\) Pause", outcome.stdout)]
    outcome.require(sorted(numbers) == list(range(len(numbers))), f"collections are numbered {numbers}")
    context.ours("-Xmx32m", "-verbose:gc", *_probe(context, "churn")).expect(stdout="Pause Young|Minor Collection")
    context.ours("-Xmx32m", *_probe(context, "churn")).expect(stdout=r"\Akept 400\n\Z", stderr=r"\A\Z")


@scenario
def collector_flags(context: Context) -> None:
    context.ours("-XX:+UseSerialGC", *_probe(context, "echo", "ran")).expect(stdout=r"\A\[ran\]\n\Z", stderr=r"\A\Z")
    for flag in ("-XX:+UseShenandoahGC", "-XX:+UseEpsilonGC"):
        outcome = context.ours(flag, "-Xlog:gc", *_probe(context, "churn")).expect(
            stdout="Using (Serial|G1)$(.|\n)*^kept"
        )
        warnings = re.findall("^.*warning.*$", outcome.stdout + outcome.stderr, re.M | re.I)
        outcome.require(len(warnings) == 1, f"{len(warnings)} warnings, not one")


@scenario
def print_compilation(context: Context) -> None:
    def compilations(*flags: str) -> int:
        outcome = context.ours("-Xbatch", "-XX:+PrintCompilation", *flags, *_probe(context, "spin"))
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
        return int(context.ours(*flags, *_probe(context, "depth")).expect(stdout=r"\A\d+$").stdout)

    for tier in ("-Xint", "-Xbatch"):
        small, large = depth(tier, "-Xss512k"), depth(tier, "-Xss8m")
        require(small > 1000 and large > 8 * small, f"{tier} gives depths of {small} and {large}")


@scenario
def library_limits(context: Context) -> None:
    _same(context, "-XX:AutoBoxCacheMax=1000", "-XX:MaxDirectMemorySize=1m", *_probe(context, "limits"))
    _same(context, *_probe(context, "limits"))


# Bad input


@scenario
def missing_main_class(context: Context) -> None:
    _same(context, "Absent", status=1)
    _same(context, "java.lang.Object", status=1)
    shutil.copy(_classes(context) / "Probe.class", context.folder / "Renamed.class")
    _same(context, "Renamed", status=1)


@scenario
def broken_jar(context: Context) -> None:
    whole = _write_jar(context, "app.jar", "Main-Class: Probe").read_bytes()
    (context.folder / "cut.jar").write_bytes(whole[: len(whole) // 2])
    _write_jar(context, "headless.jar", "")
    _write_jar(context, "hollow.jar", "Main-Class: Probe", with_classes=False)
    for name in ("absent.jar", "cut.jar", "headless.jar", "hollow.jar"):
        _same(context, "-jar", name, status=1)
    _same(context, "-cp", "cut.jar", "Probe", status=1)


@scenario
def broken_class_file(context: Context) -> None:
    whole, file = (_classes(context) / "Probe.class").read_bytes(), context.folder / "Probe.class"
    cut = [whole[:length] for length in (0, 9, 100, len(whole) - 1)]
    for damaged in (*cut, whole + b"\0", b"\xca\xfe\xd0\x0d" + whole[4:], whole[:6] + b"\0\x63" + whole[8:]):
        file.write_bytes(damaged)
        _same(context, "Probe", status=1)
    file.write_bytes(whole[:4] + b"\xff\xff" + whole[6:])
    _same(context, "Probe", "echo", status=1)
    _same(context, "--enable-preview", "Probe", "echo")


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
        context.ours(flag, "-version").expect(1, stderr=message).expect(1, stderr=_NO_VM)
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
        context.ours(*flags, *_probe(context, "churn")).expect(stdout="^kept 400$")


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
