"""Ways to launch, with files and paths as people save them."""

import re
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from .homes import with_own_home
from .model import ROOT, Context, Scenarios
from .probing import FIXTURES, fixture_classes, probe, require_same, write_jar
from .process import execute, require

scenario = Scenarios("launch")


@scenario
def version(context: Context) -> None:
    context.ours("-version").expect(stderr=r'version "25(.|\n)*Bromo')
    context.ours("--version").expect(stdout="Bromo")
    context.ours("--version", tool="javac").expect(stdout="^javac 25")


@scenario
def images_are_those_of_the_jdk(context: Context) -> None:
    arguments = ["--add-modules", "java.base", "--output"]
    context.ours(*arguments, "our image", tool="jlink", patience=4).expect()
    context.hotspot(*arguments, "their image", tool="jlink").expect()
    execute(["diff", "-r", "our image", "their image"], context.folder, context.timeout).expect()
    (context.folder / "input").mkdir()
    (context.folder / "input/app.jar").write_bytes(b"PK\5\6" + bytes(18))
    application = ["--input", "input", "--main-jar", "app.jar", "--main-class", "App", "--name", "App"]
    context.ours(
        "--type", "app-image", "--add-modules", "java.base", *application, tool="jpackage", patience=4
    ).expect()
    require((context.folder / "App/lib/runtime/lib/modules").exists(), "the application has no runtime")


@scenario
def own_home(context: Context) -> None:
    context.ours(*probe(context, "property", "java.home")).expect(stdout=f"^{re.escape(str(context.jdk))}$")
    mapped = context.ours(*probe(context, "mappings")).expect().stdout
    files = set(re.findall(r"/.*(?:libjvm\.so|\.jsa)$", mapped, re.M))
    require(files == {f"{context.jdk}/lib/server/libjvm.so"}, f"the VM maps {files}")


@scenario
def arguments_and_properties(context: Context) -> None:
    require_same(context, *probe(context, "echo", "", "two words", "naïve ☃ 😀", "-Xmx1"))
    names = ["a", "empty", "bare", "b", "java.vm.specification.version", "java.class.version", "sun.java.command"]
    require_same(context, "-Da=1", "-Da=x=é", "-Dempty=", "-Dbare", *probe(context, "property", *names))


@scenario
def options_from_the_environment(context: Context) -> None:
    variables = {"JAVA_TOOL_OPTIONS": "-Da=tool -Db=tool '-Dd=two words'", "_JAVA_OPTIONS": "-Dc=last"}
    require_same(context, "-Db=line", "-Dc=line", *probe(context, "property", "a", "b", "c", "d"), variables=variables)


@scenario
def assertions(context: Context) -> None:
    for flags in ([], ["-ea"], ["-ea", "-da:Probe"], ["-ea:..."], ["-ea:other..."], ["-esa"]):
        require_same(context, *flags, *probe(context, "assertions"))


@scenario
def jars(context: Context) -> None:
    write_jar(context, "app.jar", "Main-Class: Probe")
    write_jar(context, "thin.jar", "Main-Class: Probe\nClass-Path: app.jar", with_classes=False)
    require_same(context, "-jar", "app.jar", "echo", "from a jar")
    require_same(context, "-jar", "thin.jar", "loader")
    require_same(context, "-Xbootclasspath/a:app.jar", "Probe", "loader")
    require_same(context, f"-Xbootclasspath/a:{fixture_classes(context)}", "Probe", "loader")


@scenario
def module_path(context: Context) -> None:
    context.hotspot("-d", "modules/greeter", *FIXTURES.glob("greeter/**/*.java"), tool="javac").expect()
    require_same(context, "-p", "modules", "-m", "greeter/greeter.Main")
    require_same(context, "-p", "modules", "--add-opens", "java.base/java.lang=greeter", "-m", "greeter/greeter.Main")
    require_same(context, "-p", "modules", "-m", "absent/greeter.Main", status=1)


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
        arguments = ["-cp", f"{fixture_classes(context, 'Origins')}:{path}", "Origins", *names]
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
    path = [str(fixture_classes(context, "Origins"))]
    for place, element in enumerate(("loose", "split.jar", "versions.jar", "last.jar")):
        for number in range(10):
            _pack(context.folder / f"{place}-{number}.jar", "", {})
        path += [*(f"{place}-{number}.jar" for number in range(10)), element]
    require_same(context, "-cp", ":".join(path), "Origins", *fillers, *(f"{p}.{c}" for p in "pqr" for c in "ABCD"))


@scenario
def patched_module(context: Context) -> None:
    flags = ("--patch-module", "java.sql=patch-sources")
    patch = _marked_classes(context, "patch", "java.sql.First", "java.sql.Second", flags=flags)
    flags = ("--patch-module", "java.base=base-sources")
    _pack(context.folder / "base.jar", "", {"": _marked_classes(context, "base", "java.util.Third", flags=flags)})
    patches = (f"--patch-module=java.sql={patch}", "--patch-module=java.base=base.jar")
    names = ("java.sql.First", "java.sql.Second", "java.util.Third")
    require_same(context, *patches, "-cp", str(fixture_classes(context, "Origins")), "Origins", *names)


@scenario
def archived_boot_layer(context: Context) -> None:
    """A graph made under one set of options must not leak into a run with another."""
    opening = ("--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-reads=java.sql=ALL-UNNAMED")
    incubating = ("--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED")
    for options in (opening, (), opening, ("--add-exports=absent/p=java.sql",), incubating, incubating):
        arguments = [*options, "-cp", str(fixture_classes(context, "Origins")), "Origins"]
        expected = context.hotspot("-Xshare:off", *arguments).expect()
        context.ours("-XX:+WarmCache", *arguments).expect_same(expected, with_stderr=True)
    context.ours("-XX:+WarmCache", "-Xlog:cache", *arguments).expect(stdout=r"module graphs +1 reused")


@scenario
def source_launcher(context: Context) -> None:
    require_same(context, str(FIXTURES / "Probe.java"), "echo", "from source")
    require_same(context, str(FIXTURES / "Compact.java"))
    (context.folder / "Broken.java").write_text("class Broken { int x = true; }\n")
    require_same(context, "Broken.java", status=1)


@scenario
def instance_main(context: Context) -> None:
    require_same(context, "-cp", str(fixture_classes(context, "Compact")), "Compact")


@scenario
def example(context: Context) -> None:
    context.ours(ROOT / "examples/Primes.java", "100000").expect(stdout="^round 5: 9,592 primes below 100,000")


@scenario
def other_tools(context: Context) -> None:
    jar = write_jar(context, "app.jar", "")
    for tool, *arguments in (("javap", "-c", "-p", "-cp", str(jar), "Probe"), ("jar", "--list", "--file", str(jar))):
        expected = context.hotspot(*arguments, tool=tool).expect()
        context.ours(*arguments, tool=tool).expect_same(expected, with_stderr=True)


# Files and paths as people save them


@scenario
def files_of_options(context: Context) -> None:
    show = probe(context, "property", "a", "b")
    for text, status in (
        ("-Da=1\r\n-Db='two é 😀'\r\n", 0),
        ("-Da=1\0 -Db=2", 0),
        ("\ufeff-Da=1\n", 1),
        ('-Da="1\n', 1),
    ):
        (context.folder / "my options").write_text(text, newline="")
        require_same(context, "-XX:VMOptionsFile=my options", *show, status=status)
    (context.folder / "arguments").write_text('# a note\r\n-Da="x y"\r\n-Db=é\r\n', newline="")
    require_same(context, "@arguments", *show, variables={"JDK_JAVA_OPTIONS": "-Da=0\r\n"})
    require_same(context, "@arguments", *show, variables={"LC_ALL": "C"})


@scenario
def file_of_flags(context: Context) -> None:
    text = '# a note\r\n+HeapDumpOnOutOfMemoryError # another\r\nMaxHeapSize=64m HeapDumpPath="a b#é"\r\n'
    (context.folder / "flags").write_text(text, newline="")
    names = ("HeapDumpOnOutOfMemoryError", "HeapDumpPath", "MaxHeapSize")
    require_same(context, "-Xmx32m", "-XX:Flags=flags", *probe(context, "flag", *names))
    require_same(context, "-XX:Flags=flags", *probe(context, "options", "Heap"))
    (context.folder / "flags").write_text("\ufeffMaxHeapSize=64m\n")
    for name in ("flags", "absent"):
        require_same(context, f"-XX:Flags={name}", "-version", status=1)


@scenario
def odd_paths(context: Context) -> None:
    """The home, the cache, the working folder and the program all lie in such a folder. The second run is warm."""
    for name, locale in (("a b'c%20d%s é日本", "C.UTF-8"), ('a "b" #c;%p', "C")):
        odd = replace(context, folder=context.folder / name, jdk=context.folder / name / "jdk")
        shutil.copytree(context.jdk, odd.jdk, symlinks=True)
        classes = _marked_classes(odd, "marked", "p.A", "p.B", "q.A")
        _pack(odd.folder / "app.jar", "Implementation-Title: é\r", {"": classes})
        (classes / "q/A.class").unlink()
        path = f"{fixture_classes(context, 'Origins')}:marked:{odd.folder / 'app.jar'}"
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
    context.ours(*recording, f"-Xlog:gc:{folder}/a.log", *probe(context, "dump", f"{folder}/a.hprof")).expect()
    written = {file.name for file in folder.iterdir() if file.stat().st_size}
    require(written == {"a.jfr", "a.log", "a.hprof"}, f"the folder has {written}")
    context.ours('-Xlog:gc:a"b.log', "-version").expect(1, stdout="Missing terminating quote")


@scenario
def damaged_class_library(context: Context) -> None:
    context = with_own_home(context)
    library = context.jdk / "lib/modules"
    with library.open("rb") as file:
        head = file.read(4096)
    library.unlink()
    context.ours("-version").expect(1, stdout="^Cannot open the class library")
    later = head[:4] + bytes([9] * 4) + head[8:]
    for content, complaint in ((b"text" * 99, "is not a JDK's"), (later, "of a later JDK"), (head, "is truncated")):
        library.write_bytes(content)
        context.ours("-version").expect(1, stdout=complaint)
