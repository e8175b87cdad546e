// Station 4.

const HEADER_BYTES = 8;
const HEADER_PARTS = { class: "old", hash: "humongous", age: "eden", lock: "survivor" };
const SPACES = { y: "the young generation", o: "the old generation", h: "regions of its own" };

const bytesOf = (version) => version.hex.match(/../g);
const littleEndian = (bytes) => BigInt(`0x${bytes.toReversed().join("")}`);

function headerField(version, name) {
  const [first, width] = data.model[name];
  return Number(BigInt.asUintN(width, littleEndian(bytesOf(version).slice(0, HEADER_BYTES)) >> BigInt(first)));
}

function headerMeaning(object, name, value) {
  if (name === "lock") return data.model.locks[value] ?? "being moved";
  if (name === "age") return `copied by ${several(value, "young collection")}`;
  if (name === "hash") return value ? `0x${value.toString(16)}` : "not asked for yet";
  const address = data.model.classBase + value * 2 ** data.model.classShift;
  return `number ${count(value)}: ${shortName(object.type.name)}, at 0x${address.toString(16)}`;
}

function headerCard(object, version, earlier) {
  const word = littleEndian(bytesOf(version).slice(0, HEADER_BYTES));
  const ownerOf = (bit) =>
    Object.keys(HEADER_PARTS).find((name) => bit >= data.model[name][0] && bit < sum(data.model[name]));
  const bits = Array.from({ length: 8 * HEADER_BYTES }, (_, index) => {
    const bit = 8 * HEADER_BYTES - 1 - index;
    const value = Number((word >> BigInt(bit)) & 1n);
    const style = { "--tone": `var(--${HEADER_PARTS[ownerOf(bit)] ?? "grey-2"})` };
    return html("span", { class: value === 1 && "set", style, title: `bit ${bit}` }, value);
  });
  const meanings = Object.entries(HEADER_PARTS).map(([name, colour]) => {
    const value = headerField(version, name);
    return html(
      "div",
      { class: Boolean(earlier) && headerField(earlier, name) !== value && "changed" },
      html("dt", swatch(colour), name, html("small", several(data.model[name][1], "bit"))),
      html("dd", headerMeaning(object, name, value)),
    );
  });
  return card(
    "Header",
    "the first 8 bytes, highest bit first",
    html(".bits", { "aria-hidden": true }, bits),
    html("dl.meanings", meanings),
  );
}

// The runs of bytes that were recorded, with what lies between the fields.
function runsOf(object, version) {
  const recorded = version.hex.length / 2;
  const parts = partsOf(object, version).map((part) => ({
    ...part,
    tone: isReference(part.value) ? "reference" : "primitive",
  }));
  parts.push({ name: "header", offset: 0, bytes: HEADER_BYTES, tone: "header" });
  if (object.length >= 0)
    parts.push({
      name: "length",
      type: "int",
      offset: data.model.lengthOffset,
      bytes: 4,
      tone: "header",
      value: `I${object.length}`,
    });
  const isWhole =
    recorded === object.bytes && version.values.length >= object.length && object.type.name !== "java.lang.Class";
  const runs = [];
  let end = 0;
  const pad = (to) => to > end && runs.push({ name: "padding", offset: end, bytes: to - end, tone: "padding" });
  for (const part of parts.filter((each) => each.offset + each.bytes <= recorded).sort((a, b) => a.offset - b.offset)) {
    pad(part.offset);
    runs.push(part);
    end = part.offset + part.bytes;
  }
  if (isWhole) pad(recorded);
  return runs;
}

function byteGrid(runs, version, earlier) {
  const [bytes, before] = [bytesOf(version), earlier && bytesOf(earlier)];
  const cells = [];
  for (const run of runs) {
    for (let at = run.offset, end = at + run.bytes; at < end; ) {
      const span = Math.min(end - at, 8 - (at % 8));
      const digits = bytes
        .slice(at, at + span)
        .map((byte, index) =>
          html("code", { class: Boolean(before) && before[at + index] !== byte && "changed" }, byte),
        );
      if (at % 8 === 0) cells.push(html("span.offset", at));
      cells.push(
        html(
          `.run.${run.tone}`,
          { style: { "grid-column": `span ${span}` }, title: run.name },
          html("div", digits),
          html("small.clip", run.name),
        ),
      );
      at += span;
    }
  }
  return html(".bytes", cells);
}

function runValue(run, version) {
  const text = valueText(run.value, view.moment);
  if (!isReference(run.value) || run.value === 0) return html("code", text);
  const stored = littleEndian(bytesOf(version).slice(run.offset, run.offset + run.bytes));
  const address = data.model.isNarrow ? stored << BigInt(data.model.shift) : stored;
  const sumText = data.model.isNarrow ? `0x${stored.toString(16)} × ${2 ** data.model.shift} = ` : "";
  return [
    run.value > 0 ? button(".link.clip", `field${run.offset}`, openObject(run.value), text) : html("code", text),
    html("small.address", `${sumText}0x${address.toString(16)}`),
  ];
}

function layoutCard(object, version, earlier) {
  const runs = runsOf(object, version);
  const rows = runs.map((run) => [
    run.offset,
    run.bytes,
    html(
      "span.clip",
      { class: run.tone === "padding" && "muted" },
      run.name,
      " ",
      html("span.muted", shortName(run.type ?? "")),
    ),
    runValue(run, version),
  ]);
  const shown = sum(runs.map((run) => run.bytes));
  const padding = sum(runs.filter((run) => run.tone === "padding").map((run) => run.bytes));
  const aside =
    shown < object.bytes
      ? `the first ${shown} of ${count(object.bytes)}`
      : `${object.bytes} in all, of which ${padding || "none"} ${padding === 1 ? "is" : "are"} padding`;
  return card(
    "Bytes",
    aside,
    html(".columns.layout", byteGrid(runs, version, earlier), table(["#Offset", "#Size", "Field", "Value"], rows)),
  );
}

const isPresent = (object) =>
  object && !object.isStatics && !["r", "f", undefined].includes(versionAt(object, view.moment)?.fate);

// Until the reader chooses, one of the program's own if there is any yet.
function chosenObject() {
  if (objects[view.object]?.isStatics === 0) return objects[view.object];
  const present = objects.filter(isPresent);
  return present.find((object) => object.type.isOwn) ?? present[0];
}

function objectPicker(chosen) {
  const items = objects.filter(isPresent).map((object) => {
    const { number } = object;
    const text = inlineText(object, versionAt(object, view.moment)) ?? objectName(object);
    const parts = [html("small", `#${number}`), html("span.clip", text), html("small", size(object.bytes))];
    return button(".item", `object${number}`, openObject(number), { "aria-pressed": String(object === chosen) }, parts);
  });
  return card("Objects", "at this moment", scroller(".items", "objects", "Objects", items));
}

function objectDetails(object) {
  const version = versionAt(object, view.moment);
  const name = `${objectName(object)} #${object.number}`;
  if (!isPresent(object)) {
    const first = object.versions[0].moment;
    const go = () => choose({ moment: statements[lastAtMost(statements, first - 1) + 1] ?? first });
    return notice(
      `${name} is ${version ? FATES[version.fate] : "not there yet"}. `,
      button(".link", "birth", go, "Go to where it first appears"),
    );
  }
  const earlier = versionAt(object, statementBefore(view.moment));
  const hasMoved = earlier && earlier.address !== version.address;
  return [
    html(
      ".identity",
      html("h3.clip", { title: object.type.name }, name),
      html(
        "p",
        "at ",
        html("code", { class: hasMoved && "changed" }, `0x${version.address}`),
        ` in ${SPACES[version.space]}, ${FATES[version.fate]}`,
        hasMoved && `; it was moved from 0x${earlier.address}`,
      ),
    ),
    headerCard(object, version, earlier),
    layoutCard(object, version, earlier),
  ];
}

const bytesStation = {
  name: "Object",
  question: "What are an object's bytes?",
  answer: () =>
    "One word of header, then the fields in the order that packs them best, then padding up to a multiple of " +
    `${2 ** data.model.shift}. A reference is ${data.model.isNarrow ? "an address divided by that, in 4 bytes" : "an address, in 8 bytes"}, ` +
    "and the collector rewrites it when its object moves.",
  needsFilm: true,
  track: statementTrack,
  status: programStation.status,
  draw() {
    const object = chosenObject();
    if (!object) return notice("The frames refer to no object at this moment.");
    const [{ method, instruction }] = openFramesOf(stacksAt(view.moment));
    const line = method.source?.lines?.[instruction.line - 1];
    const next =
      line &&
      html(".line.current.alone", html("span.gutter", instruction.line), html("code.clip", highlighted(line.trim())));
    return [next, html(".columns.object", objectPicker(object), html(".pile", objectDetails(object)))];
  },
};
