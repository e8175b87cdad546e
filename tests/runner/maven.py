"""Fetches artifacts with Maven, under the user's own settings."""

import shutil
from pathlib import Path

from .model import Context
from .process import Failure, execute

_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_TIMEOUT = 1200
_PROJECT = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>bromo</groupId>
  <artifactId>libraries</artifactId>
  <version>1</version>
  <dependencies>{}</dependencies>
</project>
"""


def run(folder: Path, *arguments: str, java_home: Path | None = None, flags: tuple[str, ...] = ()) -> str:
    """Runs Maven, which must succeed, and gives its log. Without a home it runs on the Java that it finds itself."""
    if not shutil.which("mvn"):
        raise Failure("Maven is missing; `make test-ecosystem` installs it")
    variables = {"JAVA_HOME": str(java_home), "JAVA_TOOL_OPTIONS": " ".join(flags)} if java_home else {}
    return execute(["mvn", "--batch-mode", "--no-transfer-progress", *arguments], folder, _TIMEOUT, variables).expect().stdout


def _dependency(artifact: str) -> str:
    parts = zip(("groupId", "artifactId", "version", "classifier"), artifact.split(":"), strict=False)
    return f"<dependency>{''.join(f'<{tag}>{value}</{tag}>' for tag, value in parts)}</dependency>"


def jars(context: Context, name: str, artifacts: list[str]) -> Path:
    """A folder with these artifacts and all that they need at run time."""

    def fetch(folder: Path) -> None:
        (folder / "pom.xml").write_text(_PROJECT.format("".join(map(_dependency, artifacts))))
        run(folder, "--quiet", _COPY_DEPENDENCIES, "-DincludeScope=runtime", "-DoutputDirectory=jars")

    return context.cached(f"{name}-jars", artifacts, fetch) / "jars"
