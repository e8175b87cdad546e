"""Input generators. `inputs.py 'NAME [ARGUMENT...]' SEED REFERENCE_JDK` writes into the current folder."""

import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path
from string import Template

(NAME, *ARGUMENTS), SEED, REFERENCE = sys.argv[1].split(), int(sys.argv[2]), Path(sys.argv[3])
TEMPLATES = Path(__file__).with_name("templates")
dice = random.Random(SEED)
SYLLABLES = [
    "ka",
    "lo",
    "mi",
    "ren",
    "tu",
    "sha",
    "ve",
    "dor",
    "pi",
    "nal",
    "qu",
    "es",
    "bra",
    "ti",
    "mon",
    "gu",
    "ar",
    "fel",
    "zo",
    "wé",
]
WORDS = ["".join(dice.choices(SYLLABLES, k=dice.randint(2, 4))) for _ in range(2000)]


def words(count: int, vocabulary: int = len(WORDS)) -> str:
    return " ".join(WORDS[dice.randrange(vocabulary)] for _ in range(count))


def jdk_module() -> None:
    """About 300 files of one module; priming and timing get unrelated modules."""
    module, sources = ("java.xml.crypto", "jdk.jfr")[SEED - 1], REFERENCE / "lib/src.zip"
    if not sources.exists():
        sys.exit(f"{sources} is missing; for Debian's JDK run: sudo apt-get install -y openjdk-25-source")
    with zipfile.ZipFile(sources) as archive:
        names = sorted(n for n in archive.namelist() if n.startswith(f"{module}/") and n.endswith(".java"))
        archive.extractall(members=names)
    arguments = ["--patch-module", f"{module}={Path.cwd() / module}", *(Path.cwd() / name for name in names)]
    Path("arguments").write_text("".join(f'"{argument}"\n' for argument in arguments))


def sheet() -> None:
    """A spreadsheet whose formulas refer to earlier cells."""

    def term(cell: int, depth: int) -> str:
        kind = dice.randrange(6 if depth else 2)
        if kind == 0 or cell < 10:
            return str(dice.randint(1, 999))
        if kind == 1:
            return f"C{dice.randrange(cell)}"
        if kind == 2:
            first = dice.randrange(cell - 9)
            return f"{dice.choice(['SUM', 'MAX', 'MEDIAN'])}(C{first}:C{first + dice.randint(1, 9)})"
        return f"({term(cell, depth - 1)} {dice.choice('+-*')} {term(cell, depth - 1)})"

    Path("sheet.txt").write_text("\n".join(term(cell, 3) for cell in range(6000)))


def roads() -> None:
    towns = 6000
    lines = (
        f"{{:from {town} :to {dice.randrange(towns)} :km {dice.randint(1, 90)} "
        f':kind :{dice.choice(["lane", "street", "highway"])} :name "{words(2)}"}}'
        for town in range(towns)
        for _ in range(4)
    )
    Path("roads.edn").write_text("[" + "\n".join(lines) + "]", encoding="utf-8")


def catalogue() -> None:
    books = (
        f'<book id="b{i}" genre="{words(1, 40)}" year="{dice.randint(1900, 2020)}"><title>{words(3)}</title>'
        f"<author>{words(2, 30)}</author><price>{dice.randint(100, 9999) / 100}</price>"
        f'<blurb>{words(8)} <em>{words(2)}</em> {words(8)}</blurb><see ref="b{dice.randrange(8000)}"/></book>'
        for i in range(8000)
    )
    Path("catalogue.xml").write_text("<catalogue>\n" + "\n".join(books) + "\n</catalogue>", encoding="utf-8")


def orders() -> None:
    def order(number: int) -> dict[str, object]:
        return {
            "id": number,
            "status": dice.choice(["OPEN", "PAID", "SHIPPED"]),
            "customer": {"name": words(2), "city": words(1, 50), "rating": dice.randrange(500) / 100},
            "lines": [
                {"item": words(2), "count": dice.randint(1, 9), "price": dice.randint(1, 99999) / 100}
                for _ in range(dice.randint(1, 5))
            ],
            "payment": dice.choice(
                [
                    {"type": "card", "last": dice.randrange(10000)},
                    {"type": "invoice", "days": dice.randrange(90), "note": words(4) + '\n"ok"'},
                ]
            ),
            "labels": {words(1): words(1) for _ in range(dice.randrange(4))},
        }

    lines = (json.dumps(order(number), ensure_ascii=False) for number in range(40000))
    Path("orders.jsonl").write_text("\n".join(lines), encoding="utf-8")


def from_template(template: str, folder: str, **values: object) -> None:
    """Writes a file from templates/, with its $variables filled in, and NAME in its file name too."""
    file = Path(folder, template.replace("NAME", str(values.get("name"))))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(Template((TEMPLATES / f"{template}.in").read_text()).safe_substitute(values))


def maven_project() -> None:
    """Thirty classes, each with its JUnit tests."""
    from_template("pom.xml", ".")
    for number in range(30):
        values = {"name": f"Tariff{SEED}x{number}", "rate": dice.randint(2, 999), "free": dice.randint(1, 50)}
        from_template("NAME.java", "src/main/java/shop", **values)
        from_template("NAMETest.java", "src/test/java/shop", **values)


def kotlin_sources() -> None:
    for number in range(25):
        values = {"name": f"Stock{SEED}x{number}", "rate": dice.randint(2, 999), "free": dice.randint(1, 50)}
        from_template("NAME.kt", ".", **values)


def scale() -> None:
    subprocess.check_call([REFERENCE / "bin/java", Path(__file__).parents[1] / "lib/ScaleInputs.java", *ARGUMENTS])


GENERATORS = (jdk_module, sheet, roads, catalogue, orders, maven_project, kotlin_sources, scale)
{generator.__name__: generator for generator in GENERATORS}[NAME]()
