// Reads the moments that moments.c, objects.c and catalog.c wrote, for stations 2 to 4.

const film = data.film;

const moments = film.moments
  .map(([time, beginsStatement, skipped, collections, stacks]) => ({
    time,
    beginsStatement,
    skipped,
    collections,
    stacks,
  }))
  .filter((moment) => moment.stacks.length);
const statements = moments.flatMap((moment, index) => (moment.beginsStatement ? [index] : []));
const statementBefore = (moment) => statements[lastAtMost(statements, moment - 1)] ?? moment;

const sources = film.sources.map(({ path, text }) => ({ path, lines: text?.trimEnd().split(/\r\n|\r|\n/) }));

// Objects, by their numbers, which start at 1.

const objects = [
  null,
  ...film.objects.map(([type, isStatics, bytes, length], index) => ({
    number: index + 1,
    type: film.classes[type],
    isStatics,
    bytes,
    length,
    versions: [],
  })),
];

for (const [moment, number, fate, address, space, hex, values, text] of film.versions) {
  const { versions } = objects[number];
  const last = versions.at(-1);
  const since = last?.fate === fate ? last.since : moment;
  versions.push(
    address ? { moment, since, fate, address, space, hex, values, text } : { ...last, moment, since, fate },
  );
}

const FATES = {
  v: "reachable",
  o: "out of view",
  h: "held from out of view",
  u: "unreachable",
  r: "reclaimed",
  f: "no longer followed",
};

const versionAt = (object, moment) => object.versions[lastAtMost(object.versions, moment, (each) => each.moment)];

const objectName = (object) =>
  object.length < 0 ? shortName(object.type.name) : shortName(object.type.name).replace("[]", `[${object.length}]`);

// Its fields or its first elements. Only the first of many have a value.
function partsOf(object, version) {
  const { type } = object;
  if (object.length >= 0)
    return version.values.map((value, index) => ({
      name: `[${index}]`,
      type: type.name.slice(0, -2),
      offset: type.base + index * type.stride,
      bytes: type.stride,
      value,
    }));
  const fields = object.isStatics ? type.statics : type.fields;
  return fields.map(([name, type, offset, bytes], index) => ({
    name,
    type,
    offset,
    bytes,
    value: version.values[index],
  }));
}

// Values.

const isReference = (value) => typeof value === "number";

function floatText(letter, hex) {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setBigUint64(0, BigInt(`0x${hex}`));
  let number = letter === "D" ? bits.getFloat64(0) : bits.getFloat32(4);
  if (Object.is(number, -0)) return "-0.0";
  for (let digits = 1; letter === "F" && digits < 10; digits++) {
    const shorter = Number(number.toPrecision(digits));
    if (Math.fround(shorter) !== number) continue;
    number = shorter;
    break;
  }
  return /^-?\d+$/.test(number) ? `${number}.0` : String(number);
}

// A frame keeps a boolean or a char as an int, so only the variable's descriptor tells.
function primitiveText(value, descriptor) {
  const letter = value[0] === "I" && ["Z", "C"].includes(descriptor) ? descriptor : value[0];
  const digits = value.slice(1);
  if (letter === "X") return "optimised away";
  if (letter === "Z") return String(digits !== "0");
  if (letter === "C") return `'${String.fromCharCode(Number(digits))}'`;
  return letter === "F" || letter === "D" ? floatText(letter, digits) : digits;
}

// Strings, boxed numbers and empty arrays are written where they are used. Null for any other object.
function inlineText(object, version) {
  if (version.text !== undefined) return `"${version.text}"`;
  if (object.length === 0) return objectName(object);
  const isBox = /^java\.lang\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double)$/.test(object.type.name);
  return isBox && !object.isStatics ? primitiveText(version.values[0]) : null;
}

function valueText(value, moment, descriptor) {
  if (value === null || value === undefined) return "";
  if (!isReference(value)) return primitiveText(value, descriptor);
  if (value <= 0) return value ? "an object" : "null";
  const object = objects[value];
  return inlineText(object, versionAt(object, moment)) ?? `${objectName(object)} #${value}`;
}

const openObject = (number) => () => choose({ station: 3, object: number });

// Methods.

const parameterTypes = (method) =>
  method.descriptor.slice(1, method.descriptor.lastIndexOf(")")).match(/\[*(L[^;]*;|.)/g) ?? [];

function parametersInSource(method, lines) {
  const name = method.name === "<init>" ? shortName(method.holder) : method.name;
  const text = lines
    .slice(Math.max(0, method.code[0].line - 8), method.code[0].line)
    .join(" ")
    .slice(-2000);
  const types = parameterTypes(method);
  const lists = text.split(`${name}(`).slice(1);
  const words = lists
    .map((rest) =>
      rest
        .split(")")[0]
        .replace(/<[^()]*?>+/g, "")
        .split(","),
    )
    .find((list) => list.length === types.length && list.every((each) => /\S\s+[\w$]+\s*$/.test(each)));
  let slot = method.isStatic ? 0 : 1;
  return (words ?? []).map((word, index) => {
    const variable = { slot, start: 0, end: Infinity, name: word.trim().split(/\s+/).at(-1), descriptor: types[index] };
    slot += ["J", "D"].includes(types[index]) ? 2 : 1;
    return variable;
  });
}

// Without `javac -g` a class has no names for its variables. A line's declarations then name the slots that it stores.
function variablesInSource(method, lines) {
  const variables = parametersInSource(method, lines);
  const stores = method.code.filter(({ mnemonic, local }) => local >= 0 && mnemonic.includes("store"));
  for (const line of new Set(stores.map((store) => store.line))) {
    const text = (lines[line - 1] ?? "").slice(0, 400).replace(/"(\\.|[^"])*"|\/\/.*/g, "");
    const declared = [...text.matchAll(/(\w+|[\]>])\s+([A-Za-z_$][\w$]*)\s*(=(?!=)|:|\)\s*\{)/g)].filter(
      ([, type]) => !["case", "else", "return", "instanceof"].includes(type) && (type !== ">" || !/\s>\s/.test(text)),
    );
    const own = stores.filter((store) => store.line === line);
    declared.forEach(([, type, name, after], index) => {
      const store = after === ":" ? own.at(-1) : own[index];
      if (!store) return;
      for (const each of variables) if (each.slot === store.local) each.end = Math.min(each.end, store.bci + 1);
      const descriptor = { boolean: "Z", char: "C" }[type];
      variables.push({ slot: store.local, start: store.bci + 1, end: Infinity, name, descriptor });
    });
  }
  return variables;
}

const methods = film.methods.map((raw) => {
  const code = raw.code.map(([bci, line, mnemonic, operands, pops, pushes, local]) => ({
    bci,
    line,
    mnemonic,
    operands,
    pops,
    pushes,
    local,
  }));
  const method = { ...raw, code, source: sources[raw.source], hasNames: raw.variables.length > 0 };
  method.title = shortMember(`${raw.holder}.${raw.name}`);
  method.variables = raw.variables.map(([slot, start, end, name, descriptor]) => ({
    slot,
    start,
    end,
    name,
    descriptor,
  }));
  if (method.hasNames) return method;
  if (method.source?.lines) method.variables = variablesInSource(method, method.source.lines);
  if (!method.isStatic) method.variables.push({ slot: 0, start: 0, end: Infinity, name: "this" });
  return method;
});

// Frames.

function frameOf(number) {
  const [caller, what, detail, isOptimized, slots] = film.frames[number];
  if (typeof what === "string") return { caller, title: shortMember(what), run: detail };
  const method = methods[what];
  const instruction = method.code[lastAtMost(method.code, detail, (each) => each.bci)];
  const locals = Array.from({ length: method.locals }, (_, slot) => ({
    slot,
    value: slots[slot] ?? null,
    ...method.variables.find((each) => each.slot === slot && each.start <= detail && detail < each.end),
  }));
  return {
    caller,
    title: method.title,
    method,
    instruction,
    isOptimized,
    locals,
    operands: slots.slice(method.locals),
  };
}

// The first is that of the thread which steps. Frames come newest first.
const stacksAt = (moment) =>
  moments[moment].stacks.map(([thread, newest, depth, bytes]) => {
    const frames = [frameOf(newest)];
    while (frames.at(-1).caller >= 0) frames.push(frameOf(frames.at(-1).caller));
    const [id, name] = film.threads[thread];
    return { id, name, depth, bytes, frames };
  });

// The frames that can be opened. `view.frame` is an index among them.
const openFramesOf = (stacks) => stacks.flatMap((stack) => stack.frames.filter((frame) => frame.method));
const chosenFrame = (stacks) => openFramesOf(stacks)[view.frame] ?? openFramesOf(stacks)[0];

// What stations 2 to 4 share.

function filmNotices() {
  const limits = {
    steps: `its bound of ${count(data.run.mostSteps)} instructions`,
    skips: `its bound, after ${count(film.skipped)} repeated instructions that are not shown`,
    size: "its bound on the size of this page",
  };
  return [
    film.bound &&
      notice(
        `Stepping stopped at ${limits[film.bound]}, and the program went on without it. `,
        "Raise ",
        html("code", "-XX:ObserveSteps"),
        ", or aim with ",
        html("code", "-XX:ObserveOnly"),
        ".",
      ),
    !film.isStepped && notice("This is one moment of a running process."),
  ];
}

function lackOfFilm() {
  if (!film.isStepped) return notice("No thread was running the program's code when this page was written.");
  if (!data.run.mostSteps) return notice("Stepping was off: ", html("code", "-XX:ObserveSteps=0"), ".");
  if (data.run.aim) return notice("No method that matches ", html("code", data.run.aim), " ran.");
  return notice(
    "No code of the main class's package ran. Aim at other code with ",
    html("code", "-XX:ObserveOnly"),
    ".",
  );
}

// What happened since an earlier moment, beside the code that is shown.
function interludes(earlier) {
  const [before, now] = [moments[earlier], moments[view.moment]];
  return [
    now.skipped > before.skipped &&
      html(
        "span.chip",
        { title: `Each instruction is shown ${count(data.run.mostRepeats)} times; see -XX:ObserveRepeats` },
        `${several(now.skipped - before.skipped, "repeated instruction")} not shown`,
      ),
    now.collections > before.collections && html("span.chip.event", "the collector ran"),
  ];
}

const momentTrack = (noun, stops) => ({
  noun,
  length: stops.length,
  position: () => Math.max(0, lastAtMost(stops, view.moment)),
  go: (position) => choose({ moment: stops[position], frame: 0 }),
});
const statementTrack = momentTrack("Statement", statements);
const instructionTrack = momentTrack("Instruction", [...moments.keys()]);
