"""The page of -XX:Observe. Its data is tested at once, and what Chromium makes of it on request."""

import json
import re
import stat
from pathlib import Path
from typing import Any

from .browser import Browser, browser
from .model import ROOT, Context, Scenarios
from .patient import find, running_patient
from .process import execute, require
from .programs import Program

scenario = Scenarios("observatory")
in_browser = Scenarios("ecosystem", on_request=True)

_EXAMPLES = ROOT / "examples/observatory"
_MARKUP = "<img src=x onerror=alert(1)>"
_MEGABYTE = 1 << 20
_COLLECTORS = ("Serial", "Parallel", "G1", "Z")
_PLACES_ON_A_TOUR = 12
# Draws each station at places all along its track. Gives the texts that show a fault of the page's arithmetic.
_TOUR = f"""
const slider = document.querySelector("input");
const faults = [];
for (let place = 0; place <= {_PLACES_ON_A_TOUR}; place++) {{
  if (slider) slider.value = Math.round((slider.max * place) / {_PLACES_ON_A_TOUR});
  slider?.dispatchEvent(new Event("input"));
  faults.push(...(document.querySelector("main").innerHTML.match(/(undefined|NaN[ ,%p]|\\[object).{{0,60}}/g) ?? []));
}}
faults
"""


class Page:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, path.read_text()
        require(stat.S_IMODE(path.stat().st_mode) == 0o600, "others can read the page")
        (text,) = re.findall(r'<script type="application/json" id="data">(.*?)</script>', self.text)
        require(text.isascii() and not re.search("[<>&]", text), "the data has characters that HTML gives a meaning")
        self.data: Any = json.loads(text)
        self.film: Any = self.data["film"]

    def method_names(self) -> set[str]:
        return {method["name"] for method in self.film["methods"]}

    def versions(self, class_name: str) -> list[list[Any]]:
        """For each object of the class, each of its versions: moment, number, fate, address, space, bytes, values."""
        names = [
            None if is_statics else self.film["classes"][of]["name"] for of, is_statics, *_ in self.film["objects"]
        ]
        numbers = [number for number, name in enumerate(names, 1) if name == class_name]
        return [[version for version in self.film["versions"] if version[1] == number] for number in numbers]

    def line_at(self, moment: int) -> str:
        _, method, bci, *_ = self.film["frames"][self.film["moments"][moment][4][0][1]]
        (line,) = (line for at, line, *_ in self.film["methods"][method]["code"] if at == bci)
        return str(self.film["sources"][self.film["methods"][method]["source"]]["text"].split("\n")[line - 1].strip())

    def tour(self, tab: Browser) -> None:
        """Each station must open with its question and draw without a complaint, fetching and injecting nothing."""
        tab.open(self.path)
        for station in "12345":
            tab.press(station)
            require(tab.texts("main h2")[0].endswith("?"), f"station {station} asks no question")
            faults = tab.evaluate(f"{{{_TOUR}}}")
            require(not faults and not tab.complaints, f"station {station}: {faults}{tab.complaints}")
            require(not tab.texts("main img, main script"), "markup from the program became elements")
            require(tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is too wide")
        fetched = [address for address in tab.requests if not address.startswith((self.path.as_uri(), "data:"))]
        require(not fetched, f"the page fetched {fetched}")


def _observe(context: Context, source: Path, *flags: str, words: tuple[str, ...] = (), status: int = 0) -> Page:
    program = Program(source)
    class_path = program.class_path(context)
    flags = ("-XX:Observe=run.html", f"-XX:ObserveSources={source.parent}:{source.parents[1]}", *flags)
    context.ours(*flags, "-cp", class_path, program.main_class, *words, patience=4).expect(status)
    return Page(context.folder / "run.html")


def _example(context: Context, name: str, *flags: str) -> Page:
    return _observe(context, _EXAMPLES / f"{name}.java", *flags)


def _hostile(context: Context) -> Page:
    (context.folder / "secret.txt").write_text("a secret")
    (context.folder / "src").mkdir()
    (context.folder / "src/Hidden.java").write_text("a secret")
    source_files = ("secret.txt", "src/../src/Hidden.java", f"{_MARKUP}.java")
    return _observe(context, ROOT / "tests/tools/Hostile.java", "-XX:ObserveOnly=*", words=source_files)


def _same(got: object, wanted: object, what: str) -> None:
    require(got == wanted, f"{what}: {got}, not {wanted}")


@scenario
def objects_turn_unreachable_and_are_reclaimed(context: Context) -> None:
    for collector in _COLLECTORS:
        page = _example(context, "Lifetime", f"-XX:+Use{collector}GC")
        engine, *carriages = page.versions("Lifetime$Carriage")
        _same({version[2] for version in engine}, {"v"}, "the engine's fates")
        _same(len(carriages), 2, "carriages")
        for versions in carriages:
            firsts = {fate: page.line_at(moment) for moment, _, fate, *_ in reversed(versions)}
            _same(firsts.get("u"), "boolean before = lookout.refersTo(null);", f"unreachable under {collector}")
            _same(firsts.get("r"), "boolean after = lookout.refersTo(null);", f"reclaimed under {collector}")


@scenario
def header_and_fields_are_the_real_bytes(context: Context) -> None:
    classes = Program(_EXAMPLES / "Header.java").classes(context)
    outcome = context.ours("-XX:Observe=run.html", "-XX:+UseG1GC", "-Xmn8m", "-cp", classes, "Header")
    printed = outcome.expect().stdout.split()[0]
    (versions,) = Page(context.folder / "run.html").versions("Header$Ticket")
    headers = [int.from_bytes(bytes.fromhex(version[5])[:8], "little") for version in versions]
    _same([header >> 11 & 0x7FFFFFFF for header in (headers[0], headers[-1])], [0, int(printed, 16)], "hash codes")
    _same({header & 3 for header in headers}, {0, 1}, "locks")
    require(versions[0][3] != versions[-1][3] and versions[-1][6][:3] == ["J20250917", "S12", "Z1"], f"{versions[-1]}")


@scenario
def threads_and_deep_stacks_are_stepped(context: Context) -> None:
    page = _example(context, "Sharing")
    _same([name for _, name in page.film["threads"]], ["main", "helper"], "threads")
    _same(page.versions("Sharing$Jar")[0][-1][6], ["I106"], "coins")
    page = _example(context, "Depth")
    require("println" in page.line_at(len(page.film["moments"]) - 4), "the handler of the overflow was not stepped")
    main = page.data["process"]["threads"][0]
    require(main["resident"] > main["reserved"] / 2, f"the stack did not fill: {main}")


@scenario
def crowd_is_stepped_during_collections(context: Context) -> None:
    for collector in ("G1", "Z"):
        flags = (f"-XX:+Use{collector}GC", "-Xmx32m", "-XX:ObserveOnly=Crowd::work", "-XX:ObserveRepeats=200")
        page = _observe(context, ROOT / "tests/tools/Crowd.java", *flags)
        numbers = {version[6][0] for versions in page.versions("Crowd$Link") for version in versions if version[3:]}
        require(numbers and numbers <= {f"I{number}" for number in range(201)}, f"the links have numbers {numbers}")
        names = [thread["name"] for thread in page.data["process"]["threads"]]
        _same((len(names), names.count("late"), "main" in names), (512, 4, True), "threads, late ones, and main")


@scenario
def stepping_is_bounded_and_aimed(context: Context) -> None:
    film = _example(context, "Generations", "-XX:ObserveSteps=100").film
    _same((len(film["moments"]), film["bound"]), (100, "steps"), "the bound")
    page = _example(context, "Generations", "-XX:ObserveSteps=200", "-XX:ObserveRepeats=1", "-Xbatch")
    _same(page.film["bound"], "skips", "the bound")
    compiled = [name for lane in page.data["lanes"] for is_own, _, name, _ in lane["events"] if is_own]
    require("Generations.measure" in compiled, f"stepping left the program interpreted: {compiled}")
    for aim, methods in (("Aliases::boil", {"boil", "main"}), ("*$Kettle", {"<init>", "main"}), ("Nothing", set())):
        _same(_example(context, "Aliases", f"-XX:ObserveOnly={aim}").method_names(), methods, aim)


@scenario
def stepping_leaves_other_code_as_it_is(context: Context) -> None:
    flags = ("-XX:ObserveOnly=Caller::stepped", "-XX:ObserveSteps=2000", "-XX:ObserveRepeats=1", "-Xbatch")
    page = _observe(context, ROOT / "tests/tools/Caller.java", *flags, "-XX:-WarmCache")
    _same(page.film["bound"], "skips", "the bound")
    optimised = [detail for _, _, name, detail in page.data["lanes"][1]["events"] if name == "Caller.call"]
    _same(["inlined" in detail for detail in (optimised[0], optimised[-1])], [False, True], f"inlining in {optimised}")
    frames = [each for each in page.film["frames"] if each[3:4] == [1]]
    shown = {tuple(slots[:2]) for _, method, _, _, slots in frames if page.film["methods"][method]["name"] == "call"}
    _same(shown, {("I100000", "X")}, "a live and a dead variable of the optimised caller")


@scenario
def stored_code_hides_no_step(context: Context) -> None:
    common = ("-XX:+WarmCache", "-XX:WarmCacheDirectory=cache", "-Xbatch")
    caller = ROOT / "tests/tools/Caller.java"
    cold = _observe(context, caller, *common, "-XX:ObserveOnly=Caller::stepped").film
    full_speed = _observe(context, caller, *common, "-XX:ObserveSteps=0").data["lanes"][1]["events"]
    require(any(name == "Caller.call" for _, _, name, _ in full_speed), "code that could not inline was stored")
    warm = _observe(context, caller, *common, "-XX:ObserveOnly=Caller::stepped").film
    _same((len(warm["moments"]), warm["skipped"]), (len(cold["moments"]), cold["skipped"]), "steps with a warm cache")


@scenario
def history_adds_up(context: Context) -> None:
    for collector in _COLLECTORS:
        data = _example(
            context, "Generations", f"-XX:+Use{collector}GC", "-Xmn8m", "-Xmx40m", "-XX:ObserveSteps=0"
        ).data
        collections = [each for each in data["heap"]["collections"] if "ages" in each]
        require(len(collections) > 5 and not data["film"]["moments"], f"{collector} has {len(collections)} collections")
        require(any(each["promoted"] for each in collections), f"{collector} promoted nothing")
        require(any("o9" in each["mapAfter"]["cells"] for each in collections), f"{collector} has no full old region")
        for each in collections:
            if each["isPause"]:
                _same(each["after"][2] - each["before"][2] >= each["promoted"], True, f"the growth of old in {each}")
        _, heap, *others = data["process"]["samples"][-1]
        require(heap >= 7 * _MEGABYTE and 4 * _MEGABYTE < sum(others) < 200 * _MEGABYTE, f"areas: {heap}, {others}")
        require(data["holdings"][0]["holders"][0][1].startswith("static Generations.ARCHIVE"), f"{data['holdings'][0]}")


@scenario
def hostile_names_stay_data(context: Context) -> None:
    page = _hostile(context)
    text = f"</script>{_MARKUP}<!--\"'\\&amp;\0\u202e\u2028\ud800😀"
    require(text in [name for _, name in page.film["threads"]], f"threads: {page.film['threads']!a}")
    require(text in [version[-1] for version in page.film["versions"]], "the string was changed")
    require("😀 */" in page.film["sources"][0]["text"], "the source was changed")
    require("a secret" not in page.text, "a class file led the VM to a file that is not its source")


@scenario
def page_is_written_however_the_vm_ends(context: Context) -> None:
    (context.folder / "run.html").write_text("an earlier page, which anybody may read")
    for sign, status in (("+", 3), ("-", 1)):
        flags = ("-Xmx32m", f"-XX:{sign}ExitOnOutOfMemoryError")
        page = _observe(context, ROOT / "tests/tools/Hoarder.java", *flags, words=("heap",), status=status)
        require("Hoarder.CACHE" in page.data["holdings"][0]["holders"][0][1], "the page does not name the holder")
        page.path.unlink()


@scenario
def bad_places_are_refused(context: Context) -> None:
    (context.folder / "link.html").symlink_to("elsewhere")
    irregular = dict.fromkeys((".", "link.html", "missing/"), "it is not a regular file")
    for path, reason in {"missing/run.html": "No such file", "n" * 300: "File name too long", **irregular}.items():
        context.ours(f"-XX:Observe={path}", "-version").expect(1, stdout=f"Cannot write -XX:Observe={path}: {reason}")
    java = (context.jdk / "bin/java", "-XX:-WarmCache", "-XX:Observe=run.html", "-version")
    outcome = execute(["sh", "-c", 'ulimit -f 64; exec "$@"', "sh", *java], context.folder, context.timeout).expect()
    require("Could not write run.html: File too large" in outcome.stdout + outcome.stderr, "there was no warning")
    require(not (context.folder / "run.html").exists(), "a part of a page was left")


def _snapshot(context: Context, *flags: str) -> Page:
    with running_patient(context, *flags) as patient:
        patient.obey("leak")
        patient.jcmd("VM.observe", "now.html").expect(stdout="^Wrote /.*/now.html$")
        find("Could not write now.html: File exists", patient.command("VM.observe now.html"))
        find("^Wrote ", patient.command("VM.observe -overwrite now.html"))
    return Page(context.folder / "now.html")


@scenario
def snapshot_of_a_running_process(context: Context) -> None:
    page = _snapshot(context, "-Xmx16m")
    require(not page.data["film"]["isStepped"] and "main" in page.method_names(), "it has no frame of main")
    require(page.data["heap"]["collections"], "it has none of the latest collections")
    find("^static Patient", page.data["holdings"][0]["holders"][0][1])


@scenario
def arguments_are_not_taken_for_the_program(context: Context) -> None:
    classes = Program(ROOT / "tests/launch/Probe.java").classes(context)
    context.ours("-XX:Observe=run.html", "-XX:ObserveSteps=0", "-cp", classes, "Probe", "echo", "SourceLauncher", "x")
    _same(Page(context.folder / "run.html").data["run"]["program"], "Probe", "the program")


@in_browser
def observatory_examples(context: Context) -> None:
    with browser(context.folder) as tab:
        for source in sorted(_EXAMPLES.glob("*.java")):
            _observe(context, source).tour(tab)
        _example(context, "Generations", "-XX:+UseZGC", "-XX:ObserveSteps=0").tour(tab)
        _example(context, "ClassNumbers", "-XX:-UseCompressedOops").tour(tab)


@in_browser
def observatory_by_keyboard(context: Context) -> None:
    context.ours("-XX:Observe=run.html", _EXAMPLES / "Lifetime.java").expect()
    with browser(context.folder) as tab:
        tab.open(context.folder / "run.html")
        tab.press("2", "End")
        _same(tab.texts(".step[aria-disabled=true]"), ["Forward →"], "the buttons that are spent")
        tab.press(*["ArrowLeft"] * 4)
        _same(tab.texts(".line.current code")[0].strip(), "boolean before = lookout.refersTo(null);", "the line")
        _same(tab.texts(".box.chosen .row > span"), ["args", "engine", "lookout"], "the names guessed from the source")
        _same(len(tab.texts(".box.unreachable")), 2, "unreachable objects")
        tab.press("ArrowRight", "ArrowRight")
        _same(len(tab.texts(".box.reclaimed")), 2, "reclaimed objects")
        for _ in range(60):
            if not tab.evaluate("document.activeElement.matches('.box.object button')"):
                tab.press("Tab")
        tab.press("Enter")
        require(tab.texts(".identity h3")[0].startswith("Carriage #"), "Enter did not open the object")
        tab.press("3", "Home", "ArrowRight", "ArrowRight")
        _same(len(tab.texts(".slot button[data-key^=operand]")), 2, "references on the stack after new and dup")
        _same(tab.complaints, [], "complaints")


@in_browser
def observatory_hostile_names(context: Context) -> None:
    with browser(context.folder) as tab:
        _hostile(context).tour(tab)
        tab.press("1")
        require(any(_MARKUP in name and "\\u202e" in name for name in tab.texts("td")), "a thread's name is not shown")


@in_browser
def observatory_spring_boot(context: Context) -> None:
    page = _observe(context, ROOT / "tests/ecosystem/SpringBoot.java", "-XX:ObserveSteps=1000", "-Drequests=300")
    require("buy" in page.method_names(), f"no request was stepped: {page.method_names()}")
    with browser(context.folder) as tab:
        page.tour(tab)
        require(tab.texts(".cells i") and tab.texts(".path"), "station 5 lacks the regions or the holders")
        tab.press("2")
        require("Stepping stopped at its bound" in tab.texts(".notice")[0], "the bound is not mentioned")


@in_browser
def observatory_snapshot_page(context: Context) -> None:
    with browser(context.folder) as tab:
        _snapshot(context, "-Xmx16m").tour(tab)
        (context.folder / "now.html").unlink()
        _snapshot(context, "-Xmx16m", "-XX:Observe=run.html", "-XX:ObserveSteps=0").tour(tab)
