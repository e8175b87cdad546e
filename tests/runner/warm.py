"""The warm-start cache never changes what a program does. Each test fills it, changes one thing, and runs again."""

import os
import random
import re
import shutil
import subprocess
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from .model import ROOT, Context, Scenarios
from .process import Outcome, execute, require

scenario = Scenarios("warm")

_FIXTURES = ROOT / "tests/warm"
_LITERAL = bytes.fromhex("12345678")  # in Library.class
_FLAGS = ("-XX:+WarmCache", "-Xbatch")
_HOUR = 3600


class Application:
    """tests/warm/App.java in app.jar, with its Library in library.jar, and an empty cache."""

    def __init__(self, context: Context) -> None:
        sources = sorted(_FIXTURES.glob("*.java"))

        def compile_into(folder: Path) -> None:
            context.hotspot("-Xlint:all", "-Werror", "-d", folder, *sources, tool="javac").expect()

        self.context = context
        self.cache = context.folder / ".cache/bromo"
        self.classes = context.cached("warm", [source.read_text() for source in sources], compile_into)
        self._expected: dict[tuple[str, ...], Outcome] = {}
        self.variables: dict[str, str] = {}
        self.write_jar("app.jar", {file.name: file.read_bytes() for file in self.classes.glob("App*.class")})
        self.write_library("library.jar", version=1)

    def write_jar(self, name: str, files: dict[str, bytes]) -> None:
        with zipfile.ZipFile(self.context.folder / name, "w") as jar:
            for entry, content in files.items():
                jar.writestr(zipfile.ZipInfo(entry), content)
        self._expected.clear()

    def library(self, version: int) -> bytes:
        return (self.classes / "Library.class").read_bytes().replace(_LITERAL, (version * 1000).to_bytes(4))

    def write_library(self, name: str, version: int) -> None:
        self.write_jar(name, {"Library.class": self.library(version)})

    @staticmethod
    def _arguments(options: tuple[str, ...]) -> list[str]:
        return [*(() if "-cp" in options else ("-cp", "app.jar:library.jar")), *options, "App"]

    def command(self, *flags: str) -> list[str]:
        return [str(self.context.jdk / "bin/java"), *self.context.flags, *_FLAGS, *self._arguments(flags)]

    def expected(self, *options: str) -> Outcome:
        if options not in self._expected:
            self._expected[options] = self.context.hotspot(*self._arguments(options), variables=self.variables).expect()
        return self._expected[options]

    def run(self, *options: str, flags: tuple[str, ...] = ()) -> str:
        """Requires HotSpot's results and nothing else on either stream, and gives the cache's log."""
        log = self.context.folder / "cache.log"
        log.unlink(missing_ok=True)
        arguments = [*_FLAGS, f"-Xlog:cache:file={log.name}", *flags, *self._arguments(options)]
        outcome = self.context.ours(*arguments, variables=self.variables)
        outcome.expect_same(self.expected(*options), with_stderr=True)
        return log.read_text()

    def forget_expectations(self) -> None:
        self._expected.clear()

    def warm_up(self, *options: str) -> None:
        """Runs until the cache is in use, without which a test would prove nothing."""
        self.run(*options)
        log = self.run(*options)
        require(_is_warm(log), f"the second run did not start warm:\n{log}")

    def layers(self) -> list[Path]:
        return sorted(path for path in self.cache.glob("*") if path.is_file())


def _is_warm(log: str) -> bool:
    return bool(re.search(r"Using [0-9a-f]{32}\.", log) and re.search(r" [1-9]\d* reused", log))


def _warmed(context: Context, *options: str) -> Application:
    application = Application(context)
    application.warm_up(*options)
    return application


def _alternate(context: Context, *changes: tuple[str, ...], only_ours: bool = False) -> None:
    """Makes each change to a warm application, twice so that it is stored too, and takes it back."""
    application = _warmed(context)
    for change in changes:
        for _ in range(2):
            application.run(*(() if only_ours else change), flags=change if only_ours else ())
        application.run()


# The program changes


@scenario
def jar_with_the_same_size_and_time(context: Context) -> None:
    application = _warmed(context)
    jar = context.folder / "library.jar"
    for version in (2, 3):
        before, old = jar.stat(), application.expected().stdout
        application.write_library(jar.name, version)
        os.utime(jar, ns=(before.st_atime_ns, before.st_mtime_ns))
        require(jar.stat().st_size == before.st_size and application.expected().stdout != old, "a poor disguise")
        application.warm_up()


@scenario
def jar_that_misstates_a_size(context: Context) -> None:
    application = Application(context)
    jar = context.folder / "app.jar"  # the VM reads a jar itself from the second class of a package on
    with zipfile.ZipFile(jar, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Library.class", application.library(1))
    application.warm_up()
    content = bytearray(jar.read_bytes())
    size_in_directory = content.rindex(b"PK\1\2") + 24
    content[size_in_directory : size_in_directory + 4] = (100).to_bytes(4, "little")
    jar.write_bytes(content)
    execute(application.command(), context.folder, context.timeout).expect(1, stderr="ClassFormatError")


@scenario
def class_file_with_the_same_size_and_time(context: Context) -> None:
    application, file = Application(context), context.folder / "loose/Library.class"
    file.parent.mkdir()
    for version in (1, 2):
        file.write_bytes(application.library(version))
        os.utime(file, (1e9, 1e9))
        application.forget_expectations()
        application.warm_up("-cp", "app.jar:loose")


@scenario
def reordered_class_path(context: Context) -> None:
    application = Application(context)
    application.write_library("other.jar", version=2)
    for path in ("app.jar:library.jar:other.jar", "app.jar:other.jar:library.jar"):
        application.warm_up("-cp", path)
    # The same class path, on which an earlier entry gains the class.
    application.warm_up("-cp", "app.jar:later.jar:library.jar")
    application.write_library("later.jar", version=3)
    application.run("-cp", "app.jar:later.jar:library.jar")


@scenario
def same_name_in_another_loader(context: Context) -> None:
    application = _warmed(context, "-Dplugin=library.jar")
    application.write_library("other.jar", version=2)
    application.warm_up("-Dplugin=other.jar")
    application.run("-Dplugin=library.jar")
    application.run()


@scenario
def other_static_finals(context: Context) -> None:
    _alternate(context, ("-Dstep=5",), ("-Ddoubled=true",), ("-Dname=short",), ("-Dname=a longer one",))


@scenario
def new_subclass(context: Context) -> None:
    _alternate(context, ("-Dshape=Square",))


@scenario
def assertions_enabled(context: Context) -> None:
    _alternate(context, ("-ea",))


@scenario
def other_module_options(context: Context) -> None:
    _alternate(context, ("--add-opens=java.base/java.lang=ALL-UNNAMED",), ("--limit-modules=java.logging",))


# The machine or the VM changes


@scenario
def other_vm_settings(context: Context) -> None:
    settings = ("-XX:UseAVX=0", "-XX:-UseCompressedOops", "-Xmx32m", "-Xmx40g", "-XX:ObjectAlignmentInBytes=16")
    others = ("-XX:-CompactStrings", "-XX:-BytecodeVerificationRemote", "-XX:+BytecodeVerificationLocal")
    _alternate(context, *((flag,) for flag in (*settings, *others)), only_ours=True)


@scenario
def other_barriers(context: Context) -> None:
    application = _warmed(replace(context, flags=context.flags_beside("-XX:+UseZGC")))

    def reuses_code() -> bool:
        return bool(re.search(r"optimised methods +[1-9]", application.run(flags=("-XX:+UseZGC",))))

    require(not reuses_code(), "code without the collector's barriers was used")
    shutil.rmtree(application.cache)
    require(any(reuses_code() for _ in range(3)), "code with them was not stored")


@scenario
def another_build(context: Context) -> None:
    home = shutil.copytree(context.jdk, context.folder / "jdk", symlinks=True)
    application = _warmed(replace(context, jdk=home))
    library = home / "lib/server/libjvm.so"
    notes = subprocess.check_output(["readelf", "--notes", library], text=True)
    identity = bytes.fromhex(re.findall(r"Build ID: (\w+)", notes)[0])
    library.write_bytes(library.read_bytes().replace(identity, identity[::-1]))
    log = application.run()
    require("Using " not in log, f"another build used the cache:\n{log}")


@scenario
def another_jdk(context: Context) -> None:
    """The image is replaced by one that jlink makes, as an update of the JDK would replace it."""
    home = shutil.copytree(context.jdk, context.folder / "jdk", symlinks=True)
    modules = ("--limit-modules", "java.base")
    application = _warmed(replace(context, jdk=home), *modules)
    context.hotspot("--add-modules", "java.base", "--output", "linked", tool="jlink").expect()
    (context.folder / "linked/lib/modules").replace(home / "lib/modules")
    log = application.run(*modules)
    require("Using " not in log, f"another JDK used the cache:\n{log}")
    application.warm_up(*modules)


@scenario
def another_jdk_with_the_same_index(context: Context) -> None:
    """Two builds of the JDK differ in one letter of a class that every program loads."""
    home = shutil.copytree(context.jdk, context.folder / "jdk", symlinks=True)
    image = home / "lib/modules"
    content = image.read_bytes()
    image.unlink()
    image.write_bytes(content.replace(b"No value present", b"No value presenT"))
    (context.folder / "Empty.java").write_text("void main() { java.util.Optional.empty().get(); }")
    for _ in range(2):
        outcome = replace(context, jdk=home).ours(*_FLAGS, "Empty.java")
        require("No value presenT" in outcome.stderr, f"the class of the other JDK ran:\n{outcome.stderr}")


# The cache is damaged or out of reach


def _heals(context: Context, damages: list[Callable[[bytes], bytes]]) -> None:
    application = _warmed(context)
    for damage in damages:
        for layer in application.layers():
            layer.chmod(0o600)
            layer.write_bytes(damage(layer.read_bytes()))
        application.warm_up()


@scenario
def truncated_files(context: Context) -> None:
    _heals(context, [lambda _: b"", lambda old: old[:20], lambda old: old[: len(old) // 2], lambda old: old[:-1]])


@scenario
def flipped_bits(context: Context) -> None:
    dice = random.Random(1)

    def flip(count: int, first: int, last: int | None) -> Callable[[bytes], bytes]:
        def damage(old: bytes) -> bytes:
            new = bytearray(old)
            for place in dice.choices(range(len(old))[first:last], k=count):
                new[place] ^= 1 << dice.randrange(8)
            return bytes(new)

        return damage

    # The head, the tail, and anywhere.
    _heals(context, [flip(1, 0, 32), flip(4, 32, 96), flip(8, -256, None), flip(1, 0, None), flip(200, 96, None)])


@scenario
def full_disk(context: Context) -> None:
    application = Application(context)
    limited = ["sh", "-c", 'ulimit -f 1 && exec "$@"', "sh", *application.command()]
    execute(limited, context.folder, context.timeout).expect_same(application.expected(), with_stderr=True)
    require(not application.layers(), f"a part of a file was left: {application.layers()}")
    application.warm_up()


@scenario
def unusable_folders(context: Context) -> None:
    application = _warmed(context)
    application.cache.chmod(0o500)
    application.run("-Dshape=Square")
    application.cache.chmod(0o700)
    for folder in ("app.jar", "app.jar/below", "/proc/self/absent"):
        application.run(flags=(f"-XX:WarmCacheDirectory={folder}",))
    shutil.rmtree(application.cache.parent)
    application.warm_up()


@scenario
def killed_while_writing(context: Context) -> None:
    application = Application(context)
    start = time.monotonic()
    execute(application.command(), context.folder, context.timeout).expect()
    seconds = time.monotonic() - start
    whole = application.layers()[0].read_bytes()
    # The cache is written last. A kill may still miss the moment, so what it would leave is also put there.
    for percent in range(80, 112, 4):
        shutil.rmtree(application.cache, ignore_errors=True)
        execute(application.command(), context.folder, seconds * percent / 100)
        application.run()
    application.layers()[0].with_stem("draft-1-0").write_bytes(whole[: len(whole) // 2])
    application.warm_up()


@scenario
def eight_at_once(context: Context) -> None:
    application = Application(context)
    variants = [("-Dshape=Square",), ("-Dstep=5",), ("-ea",), ()] * 2

    def launch(options: tuple[str, ...]) -> Outcome:
        return execute(application.command(*options), context.folder, context.timeout)

    with ThreadPoolExecutor(len(variants)) as pool:
        for _ in range(2):
            for options, outcome in zip(variants, pool.map(launch, variants), strict=True):
                outcome.expect_same(application.expected(*options), with_stderr=True)
    application.warm_up()


# Privacy, size and control


@scenario
def private_files(context: Context) -> None:
    application = _warmed(context)
    shared = [path for path in (application.cache, *application.layers()) if path.stat().st_mode & 0o077]
    require(not shared, f"others have rights to {shared}")
    require(not application.layers()[0].stat().st_mode & 0o200, "a mapped file can be overwritten in place")
    for path in (application.cache, application.layers()[0]):
        mode = path.stat().st_mode
        path.chmod(mode | 0o022)
        require(not _is_warm(application.run()), f"{path} was used although others can write to it")
        path.chmod(mode)


@scenario
def no_program_data(context: Context) -> None:
    secret = 735_192_846_501_928_374
    application = Application(context)
    application.variables = {"APP_SECRET": str(secret)}
    application.warm_up(f"-Dname={secret}")
    application.run(f"-Dname={secret}")
    forms = (str(secret).encode(), str(secret).encode("utf-16-le"), secret.to_bytes(8), secret.to_bytes(8, "little"))
    for layer in application.layers():
        require(not any(form in layer.read_bytes() for form in forms), f"{layer} holds the program's data")


@scenario
def least_recently_used_goes_first(context: Context) -> None:
    application = Application(context)
    paths = ["first.jar", "second.jar", "third.jar", "fourth.jar"]
    for path in paths:
        application.write_jar(path, {"META-INF/MANIFEST.MF": b"Main-Class: App\nClass-Path: app.jar library.jar\n"})
    layers: list[Path] = []
    for age, path in zip((5, 4, 3), paths, strict=False):
        application.warm_up("-jar", path)
        layers += set(application.layers()) - set(layers)
        os.utime(layers[-1], (time.time() - age * _HOUR,) * 2)
    require(len(layers) == 3, f"three applications left {len(layers)} files")
    application.run("-jar", paths[0])
    limit = sum(layer.stat().st_size for layer in layers) * 7 // 6
    application.run("-jar", paths[3], flags=(f"-XX:WarmCacheLimit={limit}",))
    kept = [layer.exists() for layer in layers]
    total = sum(layer.stat().st_size for layer in application.layers())
    require(kept == [True, False, True] and total <= limit, f"kept {kept}, in {total} of {limit} bytes")


@scenario
def limit_that_is_too_small(context: Context) -> None:
    application = Application(context)
    for limit in ("2k", "40k"):
        flags = (f"-XX:WarmCacheLimit={limit}",)
        logs = [application.run(flags=flags) for _ in range(3)]
        is_settled = "Wrote" not in logs[-1] and re.search(r"volumes of classes .* 0 added", logs[-1])
        require("has filled" in logs[0] and bool(is_settled), f"with {limit}:\n{logs[0]}\n{logs[-1]}")
    require("Wrote" in application.run(), "a higher limit was not used")


@scenario
def controls(context: Context) -> None:
    application = Application(context)
    for flag in ("-XX:-WarmCache", "-XX:+WarmCacheReadOnly", "-XX:WarmCacheDirectory=moved"):
        application.run(flags=(flag,))
        require(not application.layers(), f"{flag} wrote to the usual folder")
    require(_is_warm(application.run(flags=("-XX:WarmCacheDirectory=moved",))), "a moved cache was not used")

    # As in a container image: warmed in one place, and used read-only from a copy.
    shutil.copytree(context.folder / "moved", application.cache, dirs_exist_ok=True)
    before = [layer.read_bytes() for layer in application.layers()]
    log = application.run("-Dshape=Square", flags=("-XX:+WarmCacheReadOnly",))
    require(_is_warm(log) and before == [layer.read_bytes() for layer in application.layers()], f"read-only:\n{log}")
    application.run(flags=("-XX:+ClearWarmCache", "-XX:-WarmCache"))
    require(not application.layers(), "the cache was not cleared")
