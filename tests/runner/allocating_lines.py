"""The source lines that allocate, as the code of a built libjvm.so has them.

A line allocates if it calls an allocator and is not part of one. Texts, hash tables and symbols grow by a line of their
own, so their callers do not count. A function that ends by jumping to an allocator cannot handle the failure and leaves
no frame, so it is taken for an allocator too.
"""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

_ASKS = "fault_decide"
# The caller of one of these is told of the failure, and has to carry on.
_FALLIBLE = r"""memory_try_(re)?allocate|metaspace_exhausted_area|root_set_has_room|os_reserve\w*|os_library_(load|open)
    |os_thread_start|thread_start_internal|code_allocate|assembler_place|clone_object|box_value
    |new_(object_(from|of_size)|instance(_checked)?|(primitive_|multi_)?array(_of)?|byte_array_from|known_\w+)
    |string_(allocate|from_\w+|intern(_\w+)?)"""
_ALLOCATOR = re.compile(
    rf"""{_FALLIBLE}|{_ASKS}|fault_strikes|is_made_to_fail|vector_(grow|resize|open_gap)|bit_set_make
    |memory_(allocate(_zeroed)?|reallocate|duplicate(_string)?|format)|arena_(allocate\w*|duplicate|format)
    |metaspace_(allocate(_class)?|duplicate_string)|root_allocate""",
    re.X,
)
# What the C library has that fails when memory is short. Its qsort does not: it then sorts in place.
_LIBRARY_ALLOCATOR = re.compile(
    r"""([cm]|re|aligned_|p?v)alloc|reallocarray|(posix_)?memalign|strn?dup|v?asprintf|getline|getdelim|open_memstream
    |fmemopen|mmap(64)?|mremap|s?brk|pthread_(create|getattr_np|setspecific)|dlopen|(f|fd|p)open(64)?|(fd)?opendir
    |scandir(at)?(64)?|glob(64)?|regcomp|get(pw|gr)\w+|getaddrinfo|newlocale|iconv_open|(in|de)flateInit\w*|gzd?open""",
    re.X,
)
_FUNCTION_OR_BRANCH = re.compile(r"^\w+ <(\w+)\S*>:$|^ *(\w+):\t(call|j\w+) +\w+ <(\w+)(\.[\w.]+|@plt)?>$", re.M)


@dataclass(frozen=True, order=True)
class Line:
    file: str  # below src
    number: int
    function: str

    @property
    def place(self) -> str:
        return f"{self.file} {self.function}"

    def __str__(self) -> str:
        return f"src/{self.file}:{self.number} {self.function}"


@dataclass(frozen=True)
class _Branch:
    address: int
    is_call: bool
    origin: str
    target: str


def _output(*command: str | Path, given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


class Library:
    def __init__(self, jdk: Path) -> None:
        self._path = jdk / "lib/server/libjvm.so"
        self._branches: list[_Branch] = []
        origin = ""
        code = _output("objdump", "--disassemble", "--no-show-raw-insn", self._path)
        for function, address, operation, target, _ in _FUNCTION_OR_BRANCH.findall(code):
            origin = function or origin
            if target and (target != origin or operation == "call"):
                self._branches.append(_Branch(int(address, 16), operation == "call", origin, target))

    def _calls_to(self, allocator: re.Pattern[str]) -> Iterator[int]:
        targets = {each.target for each in self._branches if allocator.fullmatch(each.target)}
        while more := {each.origin for each in self._branches if not each.is_call and each.target in targets} - targets:
            targets |= more
        return (each.address for each in self._branches if each.is_call and each.target in targets)

    def _frames(self, addresses: Iterable[int]) -> dict[int, list[Line]]:
        """The line of each address, and then the lines at which that was inlined."""
        text = _output("addr2line", "-aife", self._path, given="".join(f"{each:x}\n" for each in set(addresses)))
        frames = {}
        for entry in re.split(r"^0x", text, flags=re.M)[1:]:
            found = re.findall(r"^(\w+)\S*\n.*?\bsrc/(\S+):(\d+)", entry, re.M)
            frames[int(entry.split()[0], 16)] = [Line(file, int(number), name) for name, file, number in found]
        return frames

    def allocating_lines(self, *, only_fallible: bool = False) -> set[Line]:
        calls = self._frames(self._calls_to(re.compile(_FALLIBLE, re.X) if only_fallible else _ALLOCATOR))
        callers = ([line for line in frames if not _ALLOCATOR.fullmatch(line.function)] for frames in calls.values())
        return {lines[0] for lines in callers if lines}

    def lines_under(self, sites: Iterable[str]) -> set[Line]:
        """The lines that were running when the injector described these sites."""
        calls = self._frames(int(word, 16) - 1 for site in sites for word in site.split()[1:])
        return {line for frames in calls.values() for line in frames}

    def lines_around_the_injector(self) -> set[Line]:
        """Those that let the C library allocate, in a function that does not ask the injector."""
        asking = self._frames(each.address for each in self._branches if each.target == _ASKS)
        places = {line.place for frames in asking.values() for line in frames}
        calls = self._frames(each.address for each in self._branches if _LIBRARY_ALLOCATOR.fullmatch(each.target))
        return {frames[0] for frames in calls.values() if frames and frames[0].place not in places}
