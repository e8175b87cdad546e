"""Copies of the JDK under test, for tests that change one."""

import shutil
from dataclasses import replace
from pathlib import Path

from .model import Context


def with_own_home(context: Context) -> Context:
    """It has no base layer."""
    home = context.folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(context.jdk, home, symlinks=True, ignore=shutil.ignore_patterns("base.*"))
    return replace(context, jdk=home)


def with_compressed_library(context: Context) -> Context:
    options = ("--add-modules=java.instrument,jdk.management,jdk.jfr", "--compress=zip-1", "--output")

    def link(folder: Path) -> None:
        context.hotspot(*options, folder / "image", tool="jlink").expect()

    context = with_own_home(context)
    (context.jdk / "lib/modules").unlink()
    (context.jdk / "lib/modules").symlink_to(context.cached("compressed", options, link) / "image/lib/modules")
    return context
