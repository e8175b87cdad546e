// Station 2. Frames stand in the first column, and each object one column further than what first refers to it.
// A column keeps the order of the arrows that lead to it, so those never cross, and no arrow passes over a column.

const BOX = { root: 208, object: 164, gutter: 54, head: 28, row: 23, foot: 5, gap: 14, label: 26, margin: 16 };
const MOST_LEFTOVERS = 6;
const MOST_FANNED = 8; // the longest array whose arrows are all drawn
const ELEMENTS_OF_LONG_ARRAY = 4;
const MOST_OPEN_THREADS = 2;
const LONGEST_ARROW = 400;

const KEYWORDS = new Set(
  `abstract assert boolean break byte case catch char class continue default do double else enum extends false final
  finally float for if implements import instanceof int interface long new null package private protected public record
  return sealed short static super switch synchronized this throw throws true try var void volatile while yield`.split(
    /\s+/,
  ),
);

function highlighted(line) {
  const tokens = line
    .slice(0, 400)
    .replaceAll("\t", "    ")
    .split(/(\/\/.*|^\s*\/?\*.*|"(?:\\.|[^"\\])*"|\b[a-z]+\b)/);
  return tokens.map((token, index) => {
    if (index % 2 === 0) return token;
    if (/^\s*[/*]/.test(token)) return html("span.comment", token);
    return token[0] === '"' ? html("span.string", token) : KEYWORDS.has(token) ? html("span.keyword", token) : token;
  });
}

// The statements that begin on each line of each source.
const statementsByLine = new Map(sources.map((source) => [source, new Map()]));
for (const moment of statements) {
  const { method, instruction } = frameOf(moments[moment].stacks[0][1]);
  const lines = statementsByLine.get(method?.source);
  if (lines && !lines.has(instruction.line)) lines.set(instruction.line, []);
  lines?.get(instruction.line).push(moment);
}

function sourceCard(stacks) {
  const frame = chosenFrame(stacks);
  const { source } = frame.method;
  const here = frame.instruction.line;
  if (!source?.lines) return bytecodeCard(frame, "the source was not found; see -XX:ObserveSources");
  const waiting = openFramesOf(stacks).filter((each) => each.method.source === source);
  const first = Math.max(0, here - 300);
  const lines = source.lines.slice(first, here + 300).map((text, index) => {
    const line = first + index + 1;
    const stops = statementsByLine.get(source).get(line);
    const next = () => choose({ moment: stops.find((each) => each > view.moment) ?? stops[0], frame: 0 });
    return html(
      ".line",
      { class: line === here ? "current" : waiting.some((each) => each.instruction.line === line) && "waiting" },
      stops ? button(".gutter", `line${line}`, next, { title: "Go to this line" }, line) : html("span.gutter", line),
      html("code", highlighted(text)),
    );
  });
  const aside = !frame.method.hasNames && frame.method.locals > 0 && "names are guessed; compile with -g";
  return card(source.path, aside, scroller(".listing", "source", "Source", lines));
}

// Boxes.

const isBoxed = (value) =>
  isReference(value) && value > 0 && inlineText(objects[value], versionAt(objects[value], view.moment)) === null;

function frameBox(frame, index, earlier, isFolded) {
  if (frame.run) {
    const others = frame.run > 1 ? `and ${count(frame.run - 1)} more` : "";
    return { kind: "library", title: frame.title, tag: others, rows: [] };
  }
  const isSame = earlier?.method === frame.method;
  const rows = frame.locals
    .filter(({ name, value }) => value !== null && (name || !frame.method.hasNames || isBoxed(value)))
    .map((local) => ({
      ...local,
      name: local.name ?? `slot ${local.slot}`,
      isUnnamed: !local.name,
      isChanged: isSame && earlier.locals[local.slot].value !== local.value,
    }));
  const operands = frame.operands.filter(isBoxed).map((value) => ({ name: "operand", value, isUnnamed: true }));
  return {
    kind: index === view.frame ? "chosen" : "frame",
    key: `frame${index}`,
    title: frame.title,
    tag: frame.instruction.line > 0 ? `line ${frame.instruction.line}` : "",
    open: () => choose(index === view.frame ? { station: 2 } : { frame: index }),
    rows: isFolded ? [] : [...rows, ...operands],
  };
}

function shownParts(object, version) {
  const parts = partsOf(object, version);
  if (object.length >= 0) {
    const isShort = object.length <= (parts.some(({ value }) => isBoxed(value)) ? MOST_FANNED : parts.length);
    return isShort ? parts : parts.filter(({ value }) => value !== 0).slice(0, ELEMENTS_OF_LONG_ARRAY);
  }
  const isTelling = ({ name, value }) =>
    (isReference(value) && value > 0) || ["size", "value", "referent"].includes(name);
  return parts.filter(
    (part) => part.value !== undefined && (object.type.isOwn || (isTelling(part) && part.value !== -1)),
  );
}

function objectBox(object) {
  const version = versionAt(object, view.moment);
  const earlier = versionAt(object, statementBefore(view.moment));
  const before = new Map(earlier ? partsOf(object, earlier).map(({ offset, value }) => [offset, value]) : []);
  const rows = shownParts(object, version).map((part) => ({
    ...part,
    isWeak: part.name === "referent" && !object.type.isOwn,
    isChanged: earlier && before.get(part.offset) !== part.value,
  }));
  if (object.length > rows.length) rows.push({ name: `${count(object.length - rows.length)} more`, isUnnamed: true });
  const title = objectName(object);
  if (object.isStatics) return { kind: "statics", title, tag: "static fields", rows };
  const { number } = object;
  const kind = { v: "object", u: "unreachable", r: "reclaimed" }[version.fate] ?? "held";
  if (kind !== "object") rows.push({ name: FATES[version.fate], isFate: true });
  return { kind, number, key: `object${number}`, title, tag: `#${number}`, open: openObject(number), rows };
}

// Those that the last statement reclaimed, and the latest to have left the view. Temporaries are left out.
function leftovers(placed) {
  const wasSeen = ({ versions }) =>
    versions.some(
      (each, index) => each.fate === "v" && statementBefore(versions[index + 1]?.moment ?? Infinity) >= each.moment,
    );
  const isLeftover = (object, { fate, since }) =>
    fate === "u" ||
    (fate === "r" ? since > statementBefore(view.moment) : fate !== "f" && fate !== "v" && object.type.isOwn);
  return objects
    .filter((object) => object && !object.isStatics && !placed.has(object.number))
    .map((object) => ({ object, version: versionAt(object, view.moment) }))
    .filter(
      ({ object, version }) => version && isLeftover(object, version) && isBoxed(object.number) && wasSeen(object),
    )
    .sort((a, b) => a.version.since - b.version.since)
    .slice(-MOST_LEFTOVERS)
    .map(({ object }) => object.number);
}

// Layout.

const rowMiddle = (box, index) => box.y + BOX.head + (index + 0.5) * BOX.row + 2;

class Diagram {
  boxes = [];
  labels = [];
  placed = new Map();
  floors = [];

  put(box, column, wanted = 0) {
    box.column = column;
    box.x = BOX.margin + (column && BOX.root + BOX.gutter + (column - 1) * (BOX.object + BOX.gutter));
    box.y = Math.max(wanted, this.floors[column] ?? BOX.margin);
    box.width = column ? BOX.object : BOX.root;
    box.height = BOX.head + box.rows.length * BOX.row + (box.rows.length ? BOX.foot : 0);
    this.floors[column] = box.y + box.height + (column ? BOX.gap : 6);
    this.boxes.push(box);
    if (box.number) this.placed.set(box.number, box);
    return box;
  }

  label(text, detail) {
    const y = (this.floors[0] ?? 0) + 8;
    this.labels.push({ text, detail, y });
    this.floors[0] = y + BOX.label;
  }

  // Breadth first from `boxes`, each object level with its first arrow if there is room.
  spread(boxes, admits, top = 0) {
    for (const box of boxes) {
      box.rows.forEach(({ value, isWeak }, index) => {
        if (!isBoxed(value) || isWeak || this.placed.has(value) || !admits(value)) return;
        const level = Math.max(top, rowMiddle(box, index) - BOX.head / 2);
        boxes.push(this.put(objectBox(objects[value]), box.column + 1, level));
      });
    }
  }
}

function layOut(stacks) {
  const diagram = new Diagram();
  const open = openFramesOf(stacks);
  const earlierStacks = stacksAt(statementBefore(view.moment));
  const statics = objects.filter((each) => each?.isStatics && versionAt(each, view.moment)?.fate === "v");
  for (const each of statics) diagram.put(objectBox(each), 0);
  for (const stack of stacks.toSorted((a, b) => a.id - b.id)) {
    diagram.label(stack.name, several(stack.depth, "frame"));
    const earlier = earlierStacks.find((each) => each.id === stack.id)?.frames.toReversed() ?? [];
    const isFolded = stacks.length > MOST_OPEN_THREADS && !stack.frames.includes(open[view.frame]);
    for (const [height, frame] of stack.frames.toReversed().entries())
      diagram.put(frameBox(frame, open.indexOf(frame), earlier[height], isFolded), 0);
  }
  diagram.spread([...diagram.boxes], (number) => versionAt(objects[number], view.moment).fate === "v");

  const left = leftovers(diagram.placed);
  if (left.length) diagram.divide = greatest(diagram.floors.slice(1)) + BOX.gap;
  const top = diagram.divide + BOX.label + 8;
  for (const number of left)
    if (!diagram.placed.has(number))
      diagram.spread([diagram.put(objectBox(objects[number]), 1, top)], (each) => left.includes(each), top);
  return diagram;
}

// An arrow runs in one gutter: on to the head of a box in the next column, or else to the nearest place on the right
// side of a box in its own column or the one before. Any other reference, or a very long one, shows only its number.
function arrowPath(from, index, to) {
  const [y, right, bend] = [rowMiddle(from, index), from.x + from.width, BOX.gutter * 0.55];
  const head = to.y + BOX.head / 2;
  if (Math.abs(head - y) > LONGEST_ARROW && from.kind !== "chosen") return null;
  if (to.column === from.column + 1)
    return `M${right} ${y}C${right + bend} ${y} ${to.x - bend} ${head} ${to.x - 7} ${head}`;
  const [side, near] = [to.x + to.width, to === from ? head : clamp(y, head, to.y + to.height - 7)];
  if (to.column === from.column - 1)
    return `M${from.x} ${y}C${from.x - bend} ${y} ${side + bend} ${near} ${side + 7} ${near}`;
  const reach = right + clamp(Math.abs(near - y) / 4 + 18, 30, BOX.gutter);
  return to.column === from.column && `M${right} ${y}C${reach} ${y} ${reach} ${near} ${side + 7} ${near}`;
}

const isDead = (box) => box.kind === "unreachable" || box.kind === "reclaimed";

// An arrow from a dead object to a live one holds nothing, and would cross the rest.
function arrows(diagram) {
  return diagram.boxes.flatMap((box) =>
    box.rows.map((row, index) => {
      const target = isBoxed(row.value) && diagram.placed.get(row.value);
      const path = target && (isDead(target) || !isDead(box)) && arrowPath(box, index, target);
      if (!path) return null;
      const tone = row.isChanged ? "changed" : isDead(box) ? "dead" : "live";
      const [x, y] = path.slice(1).split(/[ C]/);
      return svg(
        `g.arrow.${tone}`,
        svg("path", { d: path, class: row.isWeak && "weak", "marker-end": `url(#${tone})` }),
        svg("circle", { cx: x, cy: y, r: 3 }),
      );
    }),
  );
}

function boxElement(box) {
  const head = [html("span.clip", box.title), html("small", box.tag)];
  const rows = box.rows.map((row) => {
    const text = valueText(row.value, view.moment, row.descriptor);
    return html(
      ".row",
      { class: row.isChanged && "changed", title: text ? `${row.name} = ${text}` : null },
      html("span.clip", { class: row.isFate ? "fate" : row.isUnnamed && "unnamed" }, row.name),
      html(
        "code.clip",
        { class: isBoxed(row.value) ? "muted" : text[0] === '"' && "string" },
        isBoxed(row.value) ? `#${row.value}` : text,
      ),
    );
  });
  const style = { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` };
  const title = { title: box.title };
  return html(
    `.box.${box.kind}`,
    { style },
    box.open ? button(".head", box.key, box.open, title, head) : html(".head", title, head),
    rows,
  );
}

function diagramElement(diagram) {
  const width = greatest(diagram.boxes.map((box) => box.x + box.width)) + BOX.gutter;
  const height = greatest(diagram.floors) + BOX.margin;
  const markers = ["live", "changed", "dead"].map((id) =>
    svg(
      `marker.${id}`,
      {
        id,
        viewBox: "0 0 8 8",
        refX: 1,
        refY: 4,
        markerWidth: 8,
        markerHeight: 8,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      svg("path", { d: "M0 .5L8 4L0 7.5z" }),
    ),
  );
  const sizes = { "--head": `${BOX.head}px`, "--row": `${BOX.row}px` };
  return html(
    ".diagram",
    { style: { ...sizes, width: `${width}px`, height: `${height}px` } },
    diagram.labels.map(({ text, detail, y }) =>
      html(
        ".label",
        { style: { top: `${y}px`, left: `${BOX.margin}px`, width: `${BOX.root}px` } },
        html("span.clip", "Thread ", html("b", text)),
        html("span", detail),
      ),
    ),
    diagram.divide !== undefined &&
      html(
        ".divide",
        { style: { top: `${diagram.divide}px`, left: `${BOX.margin + BOX.root + BOX.gutter}px` } },
        "No arrow above holds these",
      ),
    diagram.boxes.map(boxElement),
    svg("svg", { width, height, "aria-hidden": true }, markers, arrows(diagram)),
  );
}

function fateChips() {
  const since = statementBefore(view.moment);
  const changed = leftovers(new Map()).map((number) => versionAt(objects[number], view.moment));
  return ["u", "r"].map((fate) => {
    const number = changed.filter((version) => version.fate === fate && version.since > since).length;
    return number > 0 && html("span.chip.event", `${several(number, "object")} ${FATES[fate]}`);
  });
}

function placeText() {
  const { title, instruction, method } = openFramesOf(stacksAt(view.moment))[0];
  const beginsLine =
    instruction.line < 0 || method.code[method.code.indexOf(instruction) - 1]?.line !== instruction.line;
  const place = instruction.line > 0 ? `line ${instruction.line}` : `instruction ${instruction.bci}`;
  return `${!film.isStepped ? "At" : beginsLine ? "Next is" : "Within"} ${place} of ${title}`;
}

const programStation = {
  name: "Program",
  question: "What does each statement do to the stack and the heap?",
  answer: () =>
    "A variable holds a number or an arrow, and never an object. An object that no arrow leads to is unreachable, " +
    "but it keeps its memory until a collection reclaims it.",
  needsFilm: true,
  track: statementTrack,
  status: () => [html("span.clip", placeText()), interludes(statementBefore(view.moment)), fateChips()],
  draw() {
    const stacks = stacksAt(view.moment);
    const aside = film.wasCrowded
      ? "only the objects nearest to the frames"
      : "strings and boxed numbers are written in place";
    const diagram = scroller(".canvas", "diagram", "Frames and objects", diagramElement(layOut(stacks)));
    return html(".columns.program", sourceCard(stacks), card("Frames and objects", aside, diagram));
  },
};
