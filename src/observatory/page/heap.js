// Station 5.

const { heap } = data;
const collections = heap.collections.toSorted((a, b) => a.start - b.start);
const YOUNG = heap.hasSurvivors ? "eden" : "young";
const CELLS = {
  e: ["eden", YOUNG],
  s: ["survivor", "survivor"],
  o: ["old", "old"],
  h: ["humongous", "one large object"],
  r: ["grey-3", "free, resident"],
};
const COLLECTORS = {
  Serial: "The serial collector stops the program for this, and compacts the whole heap when the old regions fill.",
  Parallel:
    "The parallel collector stops the program for this, uses several threads, and compacts the whole heap when the old regions fill.",
  G1: "G1 stops the program for this. It marks old regions while the program runs, and then empties the sparsest.",
  "The Z Garbage Collector": "ZGC does this, and collects the old regions too, while the program runs.",
};
const LANE_COLOURS = ["grey-1", "humongous", "old", "rose"];

// Of the libraries' methods, only optimisations and deoptimisations are listed.
const lanes = data.lanes
  .map((lane, index) => ({ ...lane, colour: LANE_COLOURS[index], isListed: index % 2 === 1 }))
  .filter((lane) => lane.count);
const MOST_LISTED_EVENTS = 300;

const chosenCollection = () => (collections[view.collection] ? view.collection : collections.length >> 1);
const collectionName = ({ id, title }) => `${id === undefined ? "" : `GC(${id}) `}${title}`;
const isThinned =
  sum(heap.sorts.map((sort) => (sort.isPause && !heap.hasSurvivors ? 0 : sort.count))) > collections.length;

function occupancy() {
  const point = (time, pools) => [time, ...pools.toReversed()];
  const points = collections.flatMap((each) => [point(each.start, each.before), point(each.end, each.after)]);
  const start = data.run.hasHistory ? [point(0, [0, 0, 0])] : [];
  return [...start, ...points.sort((a, b) => a[0] - b[0]), point(data.run.time, heap.now)];
}

// One path for each lane, with the program's own methods as longer marks.
function laneElements(scale, lane, index, top) {
  const y = top + 24 * index;
  const marks = (isOwn, reach) => {
    const places = new Set(lane.events.filter(([own]) => own === isOwn).map(([, time]) => Math.round(scale.x(time))));
    const path = [...places].map((x) => `M${x} ${y - reach}v${2 * reach}`).join("");
    return svg("path.marks", {
      d: path,
      class: isOwn === 1 && "own",
      style: { stroke: `var(--${lane.colour})` },
    });
  };
  return [
    svg("line.rule", { x1: MARGIN.left, x2: scale.width - MARGIN.right, y1: y, y2: y }),
    svg("text.axis", { x: MARGIN.left - 10, y: y + 4, "text-anchor": "end" }, lane.name),
    marks(0, 4),
    marks(1, 9),
  ];
}

function timelineCard(width, chosen) {
  const scale = timeScale(width);
  const bottom = 190 + 24 * lanes.length;
  const click = (event) =>
    chosen && choose({ collection: nearest(collections, scale.timeAt(event), (each) => each.start) });
  const chart = svg(
    "svg.chart",
    { width, height: bottom + 28, click, role: "img", "aria-label": "The heap in use and the compilations over time" },
    stackedAreas(scale, occupancy(), ["old", "survivor", "eden"], 14, 180),
    lanes.map((lane, index) => laneElements(scale, lane, index, 204)),
    chosen && svg("line.cursor", { x1: scale.x(chosen.start), x2: scale.x(chosen.start), y1: 6, y2: bottom }),
    timeAxis(scale, bottom + 18),
  );
  const pools = [CELLS.e, heap.hasSurvivors && CELLS.s, CELLS.o].filter(Boolean);
  const aside = !data.run.hasHistory
    ? "the latest collections only"
    : `measured at ${isThinned ? "some of the collections" : "each collection"}, with straight lines between`;
  return card("The heap in use, and the compilers", [aside, legend(pools)], chart);
}

function regionMap(title, map, pools, cellCount) {
  const cells = map.cells.match(/../g) ?? [];
  const elements = Array.from({ length: cellCount }, (_, index) => {
    const [space, fullness] = cells[index] ?? "f0";
    const [colour, name] = CELLS[space] ?? [null, "free"];
    const style = colour && {
      "--tone": `var(--${colour})`,
      "--full": percent(space === "r" ? 9 : Number(fullness), 9),
    };
    return html("i", { style, title: name });
  });
  const detail = `${size(sum(pools))} in use; a square is ${size(map.group * heap.regionSize)}`;
  return html(
    ".map",
    html("p", html("b", title), " ", html("span.muted", detail)),
    html(".cells", { class: cellCount > 160 && "fine", role: "img", "aria-label": `Regions: ${detail}` }, elements),
  );
}

function regionsCard(chosen) {
  const maps = chosen?.mapBefore
    ? [
        ["Before", chosen.mapBefore, chosen.before],
        ["After", chosen.mapAfter, chosen.after],
      ]
    : [[data.run.hasEnded ? "At the end" : "Now", heap.map, heap.now]];
  const cellCount = greatest(maps.map(([, map]) => map.cells.length / 2));
  const spaces = Object.keys(CELLS).filter((space) => maps.some(([, map]) => map.cells.includes(space)));
  const elements = maps.map(([title, map, pools]) => regionMap(title, map, pools, cellCount));
  return card("Regions", legend(spaces.map((space) => CELLS[space])), html(".padded", elements));
}

function survivalCard(chosen) {
  const freed = Math.max(0, sum(chosen.before) - sum(chosen.after));
  const figure = (label, bytes) => html("div", html("dt", label), html("dd", size(bytes)));
  const ages = chosen.ages ?? [];
  const figures = html(
    "dl.figures",
    figure(chosen.isPause === 0 ? "Net fall" : "Freed", freed),
    chosen.ages
      ? [figure("Kept young", sum(ages) - chosen.promoted), figure("Promoted", chosen.promoted)]
      : figure("Left", sum(chosen.after)),
  );
  const rows = [...ages.entries()]
    .filter(([, bytes]) => bytes > 0)
    .map(([age, bytes]) => [
      age === 0 ? "new" : `${age}${age === ages.length - 1 ? " or more" : ""}`,
      size(bytes),
      meter(bytes, greatest(ages), age ? "survivor" : "eden"),
    ]);
  return card(
    "What survived",
    "",
    figures,
    rows.length > 0 && scroller(".shorter", "ages", "Ages", table(["Age", "#Copied", ""], rows)),
  );
}

function totalsCard() {
  const rows = heap.sorts.map((sort) => [
    [sort.title, !sort.isPause && html("span.muted", " while the program ran")],
    count(sort.count),
    duration(sort.total),
    duration(sort.longest),
  ]);
  const paused = sum(heap.sorts.map((sort) => sort.isPause * sort.total));
  return card(
    "All collections",
    `paused for ${rounded((100 * paused) / data.run.time)}% of the run`,
    table(["Kind", "#Count", "#In all", "#Longest"], rows),
  );
}

function compilationsCard() {
  const events = lanes
    .flatMap((lane, index) =>
      lane.events.map(([isOwn, time, method, detail]) => ({ isOwn, time, method, detail, lane, index })),
    )
    .sort((a, b) => b.isOwn - a.isOwn || b.index - a.index)
    .filter((event) => event.isOwn || event.lane.isListed)
    .slice(0, MOST_LISTED_EVENTS)
    .sort((a, b) => b.isOwn - a.isOwn || a.time - b.time);
  const rows = events.map(({ isOwn, time, method, detail, lane }) => [
    duration(time),
    html("span.name", swatch(lane.colour), lane.name),
    html(isOwn ? "b.clip" : "span.clip", { title: method }, shortMember(method)),
    html("span.muted.clip", { title: detail }, detail),
  ]);
  const aside = lanes.map((lane) => `${count(lane.count)} ${lane.name.toLowerCase()}`).join(" · ");
  const list = scroller(
    ".short",
    "compilations",
    "Compilations",
    table(["#At", "Code", "Method", "What happened"], rows),
  );
  const caveat = [
    "A method is not compiled while it is stepped. ",
    html("code", "-XX:ObserveSteps=0"),
    " shows the compilers undisturbed.",
  ];
  return card(
    "Compilations",
    aside,
    film.isStepped === 1 && moments.length > 0 && notice(caveat),
    rows.length > 0 && list,
  );
}

function holdersCard() {
  const holdings = data.holdings.filter((holding) => holding.holders.length);
  const tables = holdings.map(({ name, bytes, holders }, index) =>
    table(
      [`Of ${name}, ${size(bytes)}`, "#", ""],
      holders
        .slice(0, index ? 3 : undefined)
        .map(([held, path]) => [
          html("code.path", path.replaceAll(" -> ", " → ")),
          size(held),
          meter(held, bytes, "old"),
        ]),
    ),
  );
  const when = data.run.hasEnded ? "as the program ended" : "now";
  return card(
    "Largest holders",
    data.holdersArePartial ? `${when}; the search missed some objects` : when,
    html(".holders", tables),
  );
}

const heapStation = {
  name: "Heap",
  question: "How does the collector arrange the heap, and what survives?",
  answer: () =>
    `The heap is regions of ${size(heap.regionSize)}. A young collection copies the few new objects that are still reachable, ` +
    `and promotes those that have lasted. ${COLLECTORS[heap.collector] ?? ""}`,
  track: {
    noun: "Collection",
    length: collections.length,
    position: chosenCollection,
    go: (collection) => choose({ collection }),
  },
  status() {
    const chosen = collections[chosenCollection()];
    if (!chosen) return "No collection has finished.";
    const took = `${chosen.isPause ? "paused" : "took"} ${duration(chosen.end - chosen.start)}`;
    return [html("span.clip", collectionName(chosen)), html("span.chip", chosen.cause), html("span.chip", took)];
  },
  draw(width) {
    const chosen = collections[chosenCollection()];
    return [
      (chosen || data.run.hasHistory === 1) && timelineCard(width, chosen),
      chosen ? html(".columns.collection", regionsCard(chosen), survivalCard(chosen)) : regionsCard(),
      heap.sorts.length > 0 && totalsCard(),
      lanes.length > 0 && compilationsCard(),
      holdersCard(),
    ];
  },
};
