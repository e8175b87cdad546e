"""Writes random Java programs from seeds, aimed at what an optimiser transforms.

A program has counted loops over arrays that may alias, reductions, short-lived objects and boxes, calls with one to
four receivers, locks, handlers, and branches that are first taken once it is hot. Its loops are bounded, and its result
depends on nothing that the language leaves open. tests/java/support/Stage.java has the state that it works on.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TYPES = ("int", "long", "float", "double")
_ELEMENTS = ("byte", "short", "char", "int", "int", "long", "float", "double")
_LITERALS = {
    "int": "0 1 -1 2 3 7 8 31 32 100 255 -128 65535 1000003 Integer.MAX_VALUE Integer.MIN_VALUE",
    "long": "0L 1L -1L 10L 63L 0xffffffffL 0x100000000L 6364136223846793005L Long.MAX_VALUE Long.MIN_VALUE",
    "float": "0f -0f 1f -1f 0.5f 0.1f 3f 1e10f",
    "double": "0.0 -0.0 1.0 -1.0 2.0 0.1 -2.5 1e19",
}
_FUNCTIONS = {
    "int": "Math.abs(@) Math.min(@,@) Math.max(@,@) Integer.bitCount(@) Integer.rotateLeft(@,@) Integer.compare(@,@) "
    "Integer.numberOfLeadingZeros(@) Math.floorMod(@,10) Integer.reverseBytes(@) Integer.valueOf(@).hashCode()",
    "long": "Math.abs(@) Math.min(@,@) Math.max(@,@) Math.multiplyHigh(@,@) Long.reverseBytes(@) Math.floorDiv(@,7L)",
    "float": "Math.abs(@) Math.min(@,@) Math.max(@,@)",
    "double": "Math.abs(@) Math.min(@,@) Math.max(@,@) Math.sqrt(Math.abs(@)) Math.floor(@) Math.rint(@)",
}
_HELPERS = 3
_CALLS = 1500  # of each program, by Stage.perform


class _Writer:
    """Writes one program. The methods that are named for a statement each give its text."""

    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.names = 0
        self.callable = 0  # the helpers so far; a method calls only earlier ones
        self.variables: list[tuple[str, str]] = []
        self.loops: list[str] = []  # the counters of the loops around this place, which are also their labels

    def pick(self, words: str) -> str:
        return self.dice.choice(words.split())

    def chance(self, percent: int) -> bool:
        return self.dice.randrange(100) < percent

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self, kind: str) -> str:
        return self.dice.choice([name for declared, name in self.variables if declared == kind])

    @contextmanager
    def scope(self) -> Iterator[None]:
        variables, loops = len(self.variables), len(self.loops)
        yield
        del self.variables[variables:], self.loops[loops:]

    # Expressions

    def index(self) -> str:
        """Arrays have at least 64 elements. Now and then an index misses them."""
        if self.loops and self.chance(85):
            counter = f"(int) {self.dice.choice(self.loops[-1:] * 3 + self.loops)}"
            return self.pick("@ @ @ @ @ @+1 @+2 @+4 @+17 63-@ @/2 @+(n&3) @*2").replace("@", counter)
        return f"{self.expression('int', 1)} & {self.pick('63 63 63 63 15 7 3 64')}"

    def element(self, kind: str) -> str:
        return f"s.{kind}s{self.pick('A B')}[{self.index()}]"

    def place(self, kind: str) -> str:
        """Something that can be assigned."""
        choice = self.dice.randrange(10)
        if choice < 6:
            return self.variable(kind)
        return f"{self.variable('Cell')}.{kind}Value" if choice < 9 else f"s.{kind}Field"

    def condition(self, depth: int) -> str:
        kind, choice = self.pick("int int int long float double"), self.dice.randrange(10)
        if choice == 0:
            return f"n == {self.dice.randrange(_CALLS // 2, _CALLS)}"
        if choice == 1:
            return f"{self.variable('Cell')}{self.pick('.next .next.next')} == {self.variable('Cell')}"
        if choice == 2:
            return f"{self.receiver()} instanceof Stage.{self.pick('Adder Scaler Shifter')}"
        if choice == 3 and depth:
            return f"({self.condition(depth - 1)} {self.pick('&& || ^')} !({self.condition(depth - 1)}))"
        return f"{self.expression(kind, depth)} {self.pick('< <= > >= == !=')} {self.expression(kind, 0)}"

    def receiver(self) -> str:
        return f"s.operators[{self.pick('0 1 n&1 n%3 n&3 n/1200')}]"

    def operation(self, kind: str, depth: int) -> str:
        whole = kind in ("int", "long")
        operator = self.pick("+ + - * & | ^ << >> >>> / %" if whole else "+ + - * /")
        left, right = self.expression(kind, depth), self.expression(kind, depth if self.chance(60) else 0)
        if whole and operator in "/%" and self.chance(97):
            right = self.pick("2 3 -7 10 16 1000") if self.chance(60) else f"({right} | 1)"
        return f"({left} {operator} {right})"

    def allocating(self, depth: int) -> str:
        """An int, by way of objects that need not exist."""
        forms = (
            "new Stage.Pair(@, 5L).plus(new Stage.Pair(@, n)).weight()",
            "new int[] {@, @, n}[n % 3]",
            "java.util.Optional.of(@).filter(v -> v % 3 != 0).map(v -> v * 5).orElse(@)",
            "java.util.List.of(@, @).get(n & 1)",
            "Stage.sum(java.util.Arrays.asList(@, @))",
        )
        return f"((int) {self.filled(self.dice.choice(forms), 'int', depth)})"

    def filled(self, form: str, kind: str, depth: int) -> str:
        first, *rest = form.split("@")
        return first + "".join(self.expression(kind, depth) + part for part in rest)

    def expression(self, kind: str, depth: int) -> str:
        choice, below = self.dice.randrange(20 if depth else 5), depth - 1
        if choice == 0:
            return f"({self.pick(_LITERALS[kind])})"
        if choice == 1:
            return f"(({kind}) {self.dice.choice(['n', *self.loops])})"
        if choice < 5:
            return self.place(kind)
        if choice < 7:
            return f"(({kind}) {self.element(self.dice.choice((kind, *_ELEMENTS)))})"
        if choice == 7:
            narrowing = self.pick("(byte) (short) (char) (int) (long) (float)")
            return f"(({kind}) {narrowing} {self.expression(self.dice.choice(_TYPES), below)})"
        if choice == 8:
            return f"({self.condition(below)} ? {self.expression(kind, below)} : {self.expression(kind, below)})"
        if choice == 9:
            return self.filled(self.pick(_FUNCTIONS[kind]), kind, below)
        if choice == 10 and kind == "int":
            return self.allocating(below)
        if choice == 11 and kind == "int":
            return f"{self.receiver()}.apply({self.expression(kind, below)})"
        return self.operation(kind, below)

    # Statements

    def assignment(self, _: int) -> str:
        kind = self.dice.choice(_TYPES[:2] + _TYPES)
        return f"{self.place(kind)} {self.pick('= = += -= *=')} {self.expression(kind, 3)};"

    def store(self, _: int) -> str:
        kind = self.dice.choice(_ELEMENTS)
        value = self.expression(kind if kind in _TYPES else "int", 2)
        return f"{self.element(kind)} {self.pick('= = +=')} ({kind}) {value};"

    def allocation(self, _: int) -> str:
        cell, other = self.variable("Cell"), self.variable("Cell")
        made = f"new Stage.Cell({self.expression('int', 1)})"
        escape = f"if ({self.condition(0)}) s.escaped = {cell};"
        forms = (f"{cell} = {made};", f"{cell}.next = {made};", f"{cell}.next = {other};", f"{cell} = {other}.next;")
        return self.dice.choice((*forms, escape, f"{cell} = {self.condition(0)} ? {made} : {other};"))

    def bulk(self, _: int) -> str:
        kind = self.dice.choice(_ELEMENTS)
        source, target = (f"s.{kind}s{self.pick('A B')}" for _ in range(2))
        if self.chance(50):
            return f"System.arraycopy({source}, n & 7, {target}, {self.pick('0 3 9')}, {self.pick('1 4 n%40 50')});"
        return f"java.util.Arrays.fill({target}, n & 7, {self.pick('8 20 64')}, ({kind}) {self.expression('int', 1)});"

    def call(self, depth: int) -> str:
        if not self.callable or self.loops:
            return self.assignment(depth)
        arguments = f"{self.expression('int', 1)}, {self.expression('double', 1)}, {self.variable('Cell')}"
        return f"{self.place('long')} ^= helper{self.dice.randrange(self.callable)}(s, n, {arguments});"

    def leaving(self, _: int) -> str:
        exits = [f"{word} {label};" for word in ("break", "continue") for label in self.loops]
        exits = exits or [f"return {self.expression('long', 1)};", "throw new IllegalStateException();"]
        return f"if ({self.condition(1)} && n % 5 == 0) {self.dice.choice(exits)}"

    def header(self) -> str:
        """Enters a counted loop, and gives its head. The caller has a scope open."""
        counter, kind = self.fresh("i"), self.pick("int int int int long")
        first, stride = self.pick("0 0 0 1 3 (n&3)"), self.pick("1 1 1 1 2 3")
        limit = self.pick("2 3 4 (n&3)" if self.loops else "5 16 31 32 40 (n%47) (n&15) (s.intsA.length-33)")
        self.loops.append(counter)
        if self.chance(20):
            return f"{counter}: for ({kind} {counter} = {limit}; {counter} >= {first}; {counter} -= {stride})"
        test = f"{counter} {self.pick('< < < <=')} {limit}"
        return f"{counter}: for ({kind} {counter} = {first}; {test}; {counter} += {stride})"

    def loop(self, depth: int) -> str:
        if len(self.loops) >= 2:
            return self.store(depth)
        with self.scope():
            return f"{self.header()} {self.block(depth)}"

    def vector_loop(self, depth: int) -> str:
        """A map or a reduction over one type, with nothing in it that would stop vectorisation."""
        if len(self.loops) >= 2:
            return self.store(depth)
        kind = self.dice.choice(_ELEMENTS)
        wide = kind if kind in _TYPES else "int"
        operators = "+ - * & | ^" if wide in ("int", "long") else "+ - * /"
        with self.scope():
            head, value = self.header(), self.element(kind)
            for _ in range(self.dice.randrange(3)):
                operand = self.dice.choice((self.element(kind), self.variable(wide), f"({self.pick(_LITERALS[wide])})"))
                value = f"({value} {self.pick(operators)} {operand})"
            if wide in ("int", "long") and self.chance(25):
                value = f"({value} {self.pick('<< >> >>>')} {self.pick('1 5 9 33')})"
            if self.chance(60):
                target = self.dice.choice((kind, kind, kind, *_TYPES))
                return f"{head} {self.element(target)} = ({target}) {value};"
            total = self.variable(self.dice.choice((wide, wide, "long" if wide == "int" else wide)))
            reductions = (f"{total} {self.pick(operators)}= {value};", f"{total} = Math.max({total}, {value});")
            return f"{head} {self.dice.choice((*reductions, f'{total} += {value};'))}"

    def copied_loop(self, depth: int) -> str:
        """A small loop with what makes the optimiser copy one: an invariant test, a first trip apart, a way out."""
        if self.loops:
            return self.store(depth)
        flag, counter = self.fresh("flag"), self.fresh("i")
        first, limit = self.pick("0 1 (n&3)"), self.pick("40 45 (30+n%17) (s.intsA.length-18)")
        invariant = self.pick("(n&1)==0 n%3>0 d>n given.next==given s.operators[n&3]==s.operators[1]")
        with self.scope():
            self.loops.append(counter)
            total = self.place(self.pick("int long"))
            work = (self.store(0), self.assignment(0), f"{total} += {self.element('int')};")
            parts = (
                f"if ({self.pick(f'{flag} {invariant} {invariant}')}) {self.dice.choice(work)} else {work[2]}",
                f"if ({self.element('int')} % 59 == (n & 63)) {self.pick('break continue')} {counter};",
                f"if ({counter} == n % 200) return {total};",
                f"{flag} = false;",
                *work,
            )
            body = " ".join(self.dice.sample(parts, self.dice.randint(1, 3)))
            relation = self.pick("< < <= !=")
            loop = self.dice.choice(
                (
                    f"for (; {counter} {relation} {limit}; {counter}++) {{ {body} }}",
                    f"for (; {counter} {relation} {limit}; {counter}++) {{ {body} }}",
                    f"do {{ {body} }} while (++{counter} {relation} {limit});",
                    f"do {{ {body} }} while ({counter}++ {relation} {limit});",
                )
            )
            return f"boolean {flag} = n % 7 > 1; int {counter} = {first}; {counter}: {loop} {total} += {counter};"

    def neighbours(self, _: int) -> str:
        """Stores of the bytes of one value, with now and then one that does not belong."""
        at, value = self.variable("int"), self.variable(self.pick("int long"))
        places, start = list(range(self.dice.choice((2, 3, 4, 8)))), self.dice.choice((0, 0, 4, 8))
        shifts = [start + 8 * place if self.chance(95) else 3 for place in places][:: self.dice.choice((1, -1))]
        stores = [f"s.bytesA[({at} & 63) + {place}] = (byte) ({value} >> {shifts[place]});" for place in places]
        return " ".join(stores[:: self.dice.choice((1, -1))])

    def branch(self, depth: int) -> str:
        return f"if ({self.condition(2)}) {self.block(depth)}" + (f" else {self.block(depth)}" * self.chance(50))

    def switch(self, depth: int) -> str:
        keys = self.dice.sample(range(7), 3)
        cases = "".join(f"case {key}: {self.block(depth - 1)}{' break;' * self.chance(60)}\n" for key in keys)
        return f"switch ({self.expression('int', 1)} & 7) {{\n{cases}}}"

    def guarded(self, depth: int) -> str:
        caught = self.pick("RuntimeException RuntimeException ArithmeticException IndexOutOfBoundsException")
        handlers = f"catch ({caught} {self.fresh('e')}) {self.block(0)}"
        return f"try {self.block(depth)} {handlers}" + (f" finally {{ {self.assignment(0)} }}" * self.chance(30))

    def locked(self, depth: int) -> str:
        return f"synchronized ({self.variable('Cell')}) {self.block(depth)}"

    def block(self, depth: int) -> str:
        simple = [self.assignment] * 4 + [self.store] * 2 + [self.allocation] * 2 + [self.bulk, self.call, self.leaving]
        nesting = (
            [self.loop] * 3 + [self.vector_loop] * 4 + [self.branch] * 3 + [self.switch, self.guarded, self.locked]
        )
        simple.append(self.neighbours)
        nesting += [self.copied_loop] * 3
        kinds: list[Callable[[int], str]] = simple + nesting * (depth > 0)
        statements = (self.dice.choice(kinds)(depth - 1) for _ in range(self.dice.randint(1, 3)))
        return "{\n" + "\n".join(statements) + "\n}"

    def method(self, name: str, parts: int) -> str:
        self.variables = [("int", "a"), ("int", "b"), ("long", "l"), ("float", "f"), ("double", "d")]
        self.variables += [("Cell", "given"), ("Cell", "own")]
        body = "\n".join(self.guarded(2) if self.chance(50) else self.block(2) for _ in range(parts))
        return (
            f"static long {name}(Stage s, int n, int a, double d, Stage.Cell given) {{\n"
            "int b = n * 7 - 100; long l = (long) a << 20; float f = n / 4f; Stage.Cell own = new Stage.Cell(b);\n"
            f"{body}\nreturn Stage.fold(a, b, l, f, d, own);\n}}\n"
        )

    def program(self) -> str:
        methods = []
        while self.callable < _HELPERS:
            methods.append(self.method(f"helper{self.callable}", 1))
            self.callable += 1
        return "".join(methods) + self.method("run", 3)


def source(name: str, seeds: range) -> str:
    """A class that runs the program of each seed, or of the seeds that it is given as arguments."""
    programs = "".join(f"static class Seed{seed} {{\n{_Writer(seed).program()}}}\n\n" for seed in seeds)
    runs = "".join(f"Stage.perform({seed}, {_CALLS}, Seed{seed}::run, args);\n" for seed in seeds)
    main = f"public static void main(String[] args) {{\n{runs}}}\n"
    return f"// javac: -Xlint:none\nimport support.Stage;\n\npublic class {name} {{\n{programs}{main}}}\n"
