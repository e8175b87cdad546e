// Station 1.

// For each area of diag/resident.h, from the bottom of the chart up: its colour, what it holds, and its name in the JVMS.
const AREAS = {
  JAVA_HEAP: ["eden", "Every object and array, and static fields", "heap"],
  STACKS: ["survivor", "Frames: local variables and operand stacks", "stacks and pc registers"],
  METADATA: ["old", "Classes, methods and their links; the collector's cards", "method area"],
  CLASS_FILES: ["old-light", "Bytecode and constants that are not in a mapped file", "method area"],
  CODE: ["humongous", "The interpreter and compiled methods", ""],
  VM: ["humongous-light", "The compiler's arenas, symbols, monitors, this recording", ""],
  DIRECT: ["rose", "What the program allocates outside the heap", ""],
  NATIVE: ["grey-1", "What libraries allocate, and blocks that are free", ""],
  LIBRARIES: ["grey-2", "The VM's own code, the C library, the JDK's libraries", ""],
  FILES: ["grey-3", "The JDK's image, jars and the warm-start cache", ""],
};

const areas = Object.entries(AREAS).map(([key, [colour, holds, specified]]) => {
  const column = data.process.areas.findIndex((area) => area.key === key);
  return { ...data.process.areas[column], column, colour, holds, specified };
});
const samples = data.process.samples.map(([time, ...bytes]) => [time, ...areas.map((area) => bytes[area.column])]);
const residentOf = (sample) => sum(sample.slice(1));
const peakResident = greatest(samples.map(residentOf));
const chosenSample = () =>
  samples[view.sample] ? view.sample : samples.findLastIndex((each) => residentOf(each) === peakResident);

function residenceChart(width, sample) {
  const scale = timeScale(width);
  const click = (event) => choose({ sample: nearest(samples, scale.timeAt(event), ([time]) => time) });
  return svg(
    "svg.chart",
    { width, height: 270, click, role: "img", "aria-label": "Resident memory by area over time" },
    stackedAreas(
      scale,
      samples,
      areas.map((area) => area.colour),
      14,
      240,
    ),
    svg("line.cursor", { x1: scale.x(sample[0]), x2: scale.x(sample[0]), y1: 6, y2: 246 }),
    timeAxis(scale, 262),
  );
}

function areaTable(sample) {
  const [, ...bytes] = sample;
  const rows = areas.map((area, index) => [
    html("span.name", swatch(area.colour), area.name),
    html("span.muted", area.holds),
    area.key === "STACKS" ? html("b", "one for each thread") : html("span.muted", "shared"),
    area.specified,
    size(bytes[index]),
    meter(bytes[index], greatest(bytes), area.colour),
  ]);
  const limit = data.process.budget ? `of a limit of ${size(data.process.budget)}` : "";
  const total = [html("b", "The process"), html("span.muted", limit), "", "", html("b", size(sum(bytes))), ""];
  return table(["Area", "Holds", "Whose", "In the specification", "#Resident", ""], [...rows, total]);
}

function threadTable() {
  const threads = data.process.threads.toSorted((a, b) => b.resident - a.resident);
  const rows = threads.map((thread) => [
    html("span.clip", thread.name || "unnamed"),
    html("span.muted", thread.isJava ? (thread.hasEnded ? "Java, ended" : "Java") : "the VM's"),
    thread.allocated ? size(thread.allocated) : "",
    size(thread.reserved),
    size(thread.resident),
    meter(thread.resident, threads[0].resident, "survivor"),
  ]);
  const headings = ["Thread", "Kind", "#Allocated in the heap", "#Stack reserved", "#Most stack resident", ""];
  const aside = `${data.process.lacksThreads ? "only " : ""}${several(threads.length, "thread")}`;
  return card("What each thread has to itself", aside, scroller(".short", "threads", "Threads", table(headings, rows)));
}

const processStation = {
  name: "Process",
  question: "Where is the memory of this process?",
  answer: () =>
    `${samples.length > 1 ? "The largest sample has" : "It has"} ${size(peakResident)} resident, and the Java heap is only a part of that. ` +
    "Each thread has a stack of its own, and all share the rest. The areas add up to what the kernel counts.",
  track: { noun: "Sample", length: samples.length, position: chosenSample, go: (sample) => choose({ sample }) },
  status: () => `${size(residentOf(samples[chosenSample()]))} resident at ${duration(samples[chosenSample()][0])}`,
  draw(width) {
    const sample = samples[chosenSample()];
    return [
      card(
        "Resident memory",
        samples.length > 1 ? "over the run" : "now; a run with -XX:Observe has its history too",
        samples.length > 1 && residenceChart(width, sample),
        scroller("", "areas", "Areas", areaTable(sample)),
      ),
      threadTable(),
    ];
  },
};
