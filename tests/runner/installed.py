"""The packages, unpacked outside the checkout and run by a user who is not root."""

import os
import re
import shutil
from pathlib import Path

from .ecosystem import PROJECT
from .model import ROOT, Context, Scenarios
from .process import Outcome, execute, require
from .programs import DOWNLOAD_TIMEOUT

scenario = Scenarios("installed")
with_maven = Scenarios("ecosystem", on_request=True)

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


class _User:
    """Someone who is not root, with a home of their own. What is in it when they act is theirs."""

    def __init__(self, context: Context) -> None:
        self.home = context.folder / "user"
        self.home.mkdir()
        (self.home / "Words.java").write_text(_PROGRAM)
        context.folder.chmod(0o755)

    def run(self, *command: str | Path, timeout: float, **variables: str) -> Outcome:
        if os.getuid() == 0:
            execute(["chown", "-R", f"{_NOBODY}:{_NOBODY}", self.home], self.home, timeout).expect()
            command = ("setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", *command)
        return execute(command, self.home, timeout, {"HOME": str(self.home), "XDG_DATA_HOME": "", **variables})


def _does_real_work(context: Context, user: _User, bromo: Path) -> None:
    def run(*command: str | Path, **variables: str) -> Outcome:
        return user.run(*command, timeout=DOWNLOAD_TIMEOUT, BROMO_JDK=str(context.reference), **variables)

    run(bromo, "Words.java", "a").expect(stdout=r"Bromo.*\[a\]")
    home = run(bromo, "--home").expect().stdout.strip()
    shutil.copytree(PROJECT, user.home / "project")
    maven = ["mvn", "--batch-mode", "--show-version", f"-Dmaven.repo.local={user.home}/.m2", "-f", "project", "package"]
    run(*maven, JAVA_HOME=home).expect(stdout=rf"(?s)runtime: {re.escape(home)}.*Tests run: [1-9].*BUILD SUCCESS")


@with_maven
def package_runs_maven(context: Context) -> None:
    _does_real_work(context, _User(context), _unpack(context) / "bin/bromo")


@with_maven
def clone_installs_and_runs_maven(context: Context) -> None:
    user = _User(context)
    execute(["git", "clone", ROOT.as_uri(), "clone"], user.home, context.timeout).expect()
    install = ["make", "-C", "clone", "install", "PREFIX=~/.local"]  # as dash passes it
    user.run(*install, timeout=DOWNLOAD_TIMEOUT, BROMO_JDK=str(context.reference)).expect()
    shutil.rmtree(user.home / "clone")
    _does_real_work(context, user, user.home / ".local/bin/bromo")


@scenario
def package_follows_its_jdk(context: Context) -> None:
    prefix = _unpack(context)
    user = _User(context)
    (user.home / "bromo").symlink_to(prefix / "bin/bromo")
    jdk = context.folder / "first jdk"
    shutil.copytree(context.reference, jdk, copy_function=os.symlink, ignore_dangling_symlinks=True)

    def bromo(*arguments: str, **variables: str) -> Outcome:
        variables = {"BROMO_JDK": "", "JAVA_HOME": str(jdk), **variables}
        return user.run("./bromo", *arguments, timeout=context.timeout * _PATIENCE, **variables)

    bromo("Words.java", "a b", "*").expect(stdout=r"Bromo.*\[a b, \*\]", stderr="preparing .* in .*/first jdk")
    outcome = bromo("--home").expect()
    outcome.require(not outcome.stderr, "the home was made again")
    home = Path(outcome.stdout.strip())
    execute([home / "bin/javac", "-version"], user.home, context.timeout).expect(stdout="javac 25")
    bromo("--help").expect(stdout="(?s)bromo --home.*--class-path")

    moved = jdk.rename(context.folder / "second jdk")
    bromo("Words.java", BROMO_JDK=str(jdk)).expect(status=1, stderr="BROMO_JDK: .*first jdk is not a JDK home")
    bromo("Words.java", JAVA_HOME=str(moved)).expect(stdout="Bromo", stderr="preparing .* in .*/second jdk")
    require((home / "origin").resolve() == moved, "the home did not follow the JDK")
