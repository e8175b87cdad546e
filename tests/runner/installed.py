"""The packages, unpacked outside the checkout and run by a user who is not root."""

import os
import shutil
from pathlib import Path

from .model import Context, Scenarios
from .process import Outcome, execute, require

scenario = Scenarios("installed")

_NOBODY = 65534
_PATIENCE = 6
_PROGRAM = 'void main(String[] words) { IO.println(System.getProperty("java.vm.name") + List.of(words)); }'


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def _unpack(context: Context) -> Path:
    def run(*command: str | Path) -> None:
        execute(command, context.folder, context.timeout * _PATIENCE).expect()

    run("cpack", "--config", context.jdk.parent / "CPackConfig.cmake", "-B", "packages")
    run("dpkg-deb", "--extract", *context.folder.glob("packages/*.deb"), "deb")
    prefix = context.folder / "a prefix"
    prefix.mkdir()
    run("tar", "--strip-components=1", "-C", prefix, "-xf", *context.folder.glob("packages/*.tar.gz"))
    require(_files(prefix) == _files(context.folder / "deb/usr"), "the tarball and the Debian package differ")
    return prefix


@scenario
def package_follows_its_jdk(context: Context) -> None:
    prefix = _unpack(context)
    user = context.folder / "user"
    user.mkdir()
    (user / "Words.java").write_text(_PROGRAM)
    (user / "bromo").symlink_to(prefix / "bin/bromo")
    jdk = context.folder / "first jdk"
    shutil.copytree(context.reference, jdk, copy_function=os.symlink, ignore_dangling_symlinks=True)
    as_user: list[str] = []
    if os.getuid() == 0:
        context.folder.chmod(0o755)
        os.chown(user, _NOBODY, _NOBODY)
        as_user = ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]

    def bromo(*arguments: str, **variables: str) -> Outcome:
        variables = {"HOME": str(user), "XDG_DATA_HOME": "", "BROMO_JDK": "", "JAVA_HOME": str(jdk), **variables}
        return execute([*as_user, "./bromo", *arguments], user, context.timeout * _PATIENCE, variables)

    bromo("Words.java", "a b", "*").expect(stdout=r"Bromo.*\[a b, \*\]", stderr="preparing .* in .*/first jdk")
    outcome = bromo("--home").expect()
    outcome.require(not outcome.stderr, "the home was made again")
    home = Path(outcome.stdout.strip())
    execute([home / "bin/javac", "-version"], user, context.timeout).expect(stdout="javac 25")
    bromo("--help").expect(stdout="(?s)bromo --home.*--class-path")

    moved = jdk.rename(context.folder / "second jdk")
    bromo("Words.java", BROMO_JDK=str(jdk)).expect(status=1, stderr="BROMO_JDK: .*first jdk is not a JDK home")
    bromo("Words.java", JAVA_HOME=str(moved)).expect(stdout="Bromo", stderr="preparing .* in .*/second jdk")
    require((home / "origin").resolve() == moved, "the home did not follow the JDK")
