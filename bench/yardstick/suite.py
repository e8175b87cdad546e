"""The groups of workloads, the suite that lists them, and the settings of one measurement."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
JARS = Path("/usr/share/java")


@dataclass(frozen=True)
class Group:
    runs: int
    whole_process: bool  # timed from outside, with and without a cache; otherwise the program reports its own figures
    cases: bool = False  # each program times many named cases, of which `--cases` may leave none
    vm: str = ""  # flags for every side, before a workload's own
    warm_too: bool = False  # it also sets our side with a warm cache against our side without

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        """For each speed-up, the side that it is measured against, and ours."""
        if self.whole_process:
            return {"first": ("default", "first"), "repeat": ("default", "repeat"), "repeat/best": ("best", "repeat")}
        return {"ours": ("default", "ours")} | ({"warm/ours": ("ours", "warm")} if self.warm_too else {})


# A case is too short to outlast the page faults of a growing heap, which would then count against HotSpot.
_SETTLED_HEAP = "-Xms512m -Xmx512m -XX:+AlwaysPreTouch"

GROUPS = {
    "start": Group(runs=11, whole_process=True),
    "tools": Group(runs=3, whole_process=True),
    "apps": Group(runs=3, whole_process=True),
    "agents": Group(runs=3, whole_process=True),
    "peak": Group(runs=3, whole_process=False),
    "vectors": Group(runs=3, whole_process=False),
    "languages": Group(runs=3, whole_process=False),
    "servers": Group(runs=3, whole_process=False),
    "compiler": Group(runs=3, whole_process=False),
    "interfaces": Group(runs=3, whole_process=False, cases=True, vm=_SETTLED_HEAP),
    "gc": Group(runs=3, whole_process=False),
    "scale": Group(runs=1, whole_process=False, warm_too=True),
}


@dataclass(frozen=True)
class Workload:
    """One [group.name] table of suite.toml."""

    group: str
    name: str
    main: str = ""
    args: str = ""
    vm: str = ""
    modules: str = ""
    launcher: str = "java"
    inputs: str = ""
    edit: str = ""
    native: str = ""
    loose: bool = False
    jars: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    maven: list[str] = field(default_factory=list)

    @property
    def module_flags(self) -> list[str]:
        return ["--add-modules", self.modules] if self.modules else []

    @property
    def names(self) -> set[str]:
        """The words that select it."""
        return {self.group, self.name, f"{self.group}/{self.name}"}


@dataclass(frozen=True)
class Settings:
    jdk: Path
    flags: list[str]
    reference: Path
    peer_flags: list[str]
    suite: Path
    work: Path
    groups: dict[str, Group]
    timeout: int


def load(suite: Path) -> list[Workload]:
    """Reads a suite, in the order of the groups. Raises ValueError if it is not one."""
    try:
        tables = tomllib.loads((suite / "suite.toml").read_text())
        workloads = [Workload(group, name, **keys) for group in GROUPS for name, keys in tables.pop(group, {}).items()]
    except (OSError, TypeError, tomllib.TOMLDecodeError) as error:
        raise ValueError(f"bad suite: {error}") from None
    if tables:
        raise ValueError(f"bad suite: unknown group: {' '.join(tables)}")
    return workloads
